"""The systems of Massoz et al. 2018, as the paper describes them."""
