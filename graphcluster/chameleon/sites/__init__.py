"""From the caller's rows to sites: the nodes of the weighted graph that is clustered."""
