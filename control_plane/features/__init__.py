"""A folder a feature, with whichever it needs of model, service, routes, command and pages."""
