examplesdir = $(pkgdatadir)/examples

hello_exampledir = $(examplesdir)/hello
dist_hello_example_DATA = %D%/examples/hello/hello.sub

sweep_exampledir = $(examplesdir)/sweep
dist_sweep_example_SCRIPTS = %D%/examples/sweep/count-primes.sh
dist_sweep_example_DATA = %D%/examples/sweep/sweep.jdl %D%/examples/sweep/sweep.sub \
	%D%/examples/sweep/in.0 %D%/examples/sweep/in.1 \
	%D%/examples/sweep/in.2 %D%/examples/sweep/in.3

list_exampledir = $(examplesdir)/list
dist_list_example_SCRIPTS = %D%/examples/list/payment.sh
dist_list_example_DATA = %D%/examples/list/list.sub %D%/examples/list/loans.txt

retry_exampledir = $(examplesdir)/retry
dist_retry_example_SCRIPTS = %D%/examples/retry/flaky.sh
dist_retry_example_DATA = %D%/examples/retry/retry.sub

progress_exampledir = $(examplesdir)/progress
dist_progress_example_SCRIPTS = %D%/examples/progress/squares.sh
dist_progress_example_DATA = %D%/examples/progress/progress.sub

files_exampledir = $(examplesdir)/files
dist_files_example_SCRIPTS = %D%/examples/files/commonest.sh
dist_files_example_DATA = %D%/examples/files/files.sub %D%/examples/files/ignored.txt \
	%D%/examples/files/rain.txt %D%/examples/files/tide.txt

dist_examples_SCRIPTS = %D%/examples/nightly-backup.sh %D%/examples/two-hosts.sh

sharing_exampledir = $(examplesdir)/sharing
dist_sharing_example_DATA = %D%/examples/sharing/sharing.sub

desktop_exampledir = $(examplesdir)/desktop
dist_desktop_example_SCRIPTS = %D%/examples/desktop/console-idle.sh
dist_desktop_example_DATA = %D%/examples/desktop/desktop.conf

diamond_exampledir = $(examplesdir)/diamond
dist_diamond_example_DATA = %D%/examples/diamond/diamond.dag %D%/examples/diamond/step.sub

map_reduce_exampledir = $(examplesdir)/map-reduce
dist_map_reduce_example_DATA = %D%/examples/map-reduce/map-reduce.dag \
	%D%/examples/map-reduce/text.txt

resume_exampledir = $(examplesdir)/resume
dist_resume_example_SCRIPTS = %D%/examples/resume/stage.sh
dist_resume_example_DATA = %D%/examples/resume/resume.dag

pi_exampledir = $(examplesdir)/pi
dist_pi_example_DATA = %D%/examples/pi/pi.c %D%/examples/pi/pi.jdl %D%/examples/pi/pi.sub

taskgraph_exampledir = $(examplesdir)/taskgraph
dist_taskgraph_example_SCRIPTS = %D%/examples/taskgraph/workload.py
dist_taskgraph_example_DATA = %D%/examples/taskgraph/taskgraph.c

farm_exampledir = $(examplesdir)/farm
dist_farm_example_DATA = %D%/examples/farm/farm.c %D%/examples/farm/farm.sub

primes_exampledir = $(examplesdir)/primes
dist_primes_example_SCRIPTS = %D%/examples/primes/sieve.sh
dist_primes_example_DATA = %D%/examples/primes/primes.flow

converge_exampledir = $(examplesdir)/converge
dist_converge_example_SCRIPTS = %D%/examples/converge/integrate.sh
dist_converge_example_DATA = %D%/examples/converge/converge.flow

fallback_exampledir = $(examplesdir)/fallback
dist_fallback_example_SCRIPTS = %D%/examples/fallback/fetch.sh %D%/examples/fallback/quick.sh \
	%D%/examples/fallback/careful.sh %D%/examples/fallback/merge.sh %D%/examples/fallback/tidy.sh
dist_fallback_example_DATA = %D%/examples/fallback/fallback.flow \
	%D%/examples/fallback/fetch.sub %D%/examples/fallback/quick.sub \
	%D%/examples/fallback/careful.sub %D%/examples/fallback/merge.sub %D%/examples/fallback/tidy.sub

replicas_exampledir = $(examplesdir)/replicas
dist_replicas_example_SCRIPTS = %D%/examples/replicas/wettest.sh
dist_replicas_example_DATA = %D%/examples/replicas/replicas.flow %D%/examples/replicas/rainfall.csv

planning_exampledir = $(examplesdir)/planning
dist_planning_example_DATA = %D%/examples/planning/README %D%/examples/planning/cluster.json \
	%D%/examples/planning/heft-paper.json %D%/examples/planning/mosaic.json \
	%D%/examples/planning/primes.dag %D%/examples/planning/reads.json \
	%D%/examples/planning/report.json %D%/examples/planning/weather.json
