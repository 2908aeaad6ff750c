// Does with HTCondor's libclassad what `matcher pairs` does: see matcher.c.
#include <classad/classad_distribution.h>

#include <ctime>
#include <fstream>
#include <iostream>
#include <memory>

using Ads = std::vector<std::unique_ptr<classad::ClassAd>>;

// Each is optimised for its side of the match, as HTCondor's negotiator has them.
static Ads read_ads(const char *path, size_t count, bool is_left)
{
    std::ifstream file(path);
    classad::ClassAdParser parser;
    std::string line, cause;
    Ads ads;

    while (ads.size() < count) {
        classad::ClassAd *ad = std::getline(file, line) ? parser.ParseClassAd(line) : nullptr;

        if (!ad || !(is_left ? classad::MatchClassAd::OptimizeLeftAdForMatchmaking(ad, &cause)
                             : classad::MatchClassAd::OptimizeRightAdForMatchmaking(ad, &cause))) {
            std::cerr << path << ":" << ads.size() + 1 << ": no usable ad " << cause << "\n";
            std::exit(EXIT_FAILURE);
        }
        ads.emplace_back(ad);
    }
    return ads;
}

static double rank_of(const classad::ClassAd &ad)
{
    static const std::string name = "Rank";
    double rank;

    return ad.EvaluateAttrNumber(name, rank) ? rank : 0;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        std::cerr << "usage: " << argv[0] << " MACHINE-FILE COUNT CLASS-FILE COUNT\n";
        return EXIT_FAILURE;
    }
    classad::SetOldClassAdSemantics(true);
    Ads machines = read_ads(argv[1], std::stoul(argv[2]), false);
    Ads jobs = read_ads(argv[3], std::stoul(argv[4]), true);
    classad::MatchClassAd match;
    long matches = 0;
    double ranks = 0;
    std::clock_t began = std::clock();

    for (auto &job : jobs) {
        match.ReplaceLeftAd(job.get());
        for (auto &machine : machines) {
            match.ReplaceRightAd(machine.get());
            if (match.symmetricMatch()) {
                matches++;
                ranks += rank_of(*job) + rank_of(*machine);
            }
            match.RemoveRightAd();
        }
        match.RemoveLeftAd();
    }
    std::printf("%f %ld %.17g\n", double(std::clock() - began) / CLOCKS_PER_SEC, matches, ranks);
}
