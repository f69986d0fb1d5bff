"""Questions asked of clusters after the fit: are they real, and which earlier ones are they?"""
