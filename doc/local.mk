dist_doc_DATA =

# Ads

# Submitting and settings

# Jobs and machines

# The pool
