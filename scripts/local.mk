EXTRA_DIST += %D%/check %D%/check_includes.py %D%/fuzz %D%/install-peers %D%/quickstart \
	%D%/setup.sh %D%/tally.py .ci/run .clang-format .clang-tidy .flake8
