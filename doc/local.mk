dist_doc_DATA =

# Ads
dist_man_MANS += %D%/man/xclassad.1
dist_doc_DATA += %D%/classad.md

# Submitting and settings

# Jobs and machines
dist_man_MANS += %D%/man/xhistory.1 %D%/man/xhold.1 %D%/man/xpool.1 %D%/man/xqueue.1 \
	%D%/man/xrelease.1 %D%/man/xrm.1 %D%/man/xstatus.1 %D%/man/xwait.1

# The pool
