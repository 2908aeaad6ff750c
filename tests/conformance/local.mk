# ClassAds

# Submit files
