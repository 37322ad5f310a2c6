"""The owner's page: the map, findings and waiting mail in one offline file."""
