"""The CSR graph that every stage works on."""
