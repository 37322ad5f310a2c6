"""`wsctl ui`: the owner's page, served live."""
