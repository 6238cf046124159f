"""The Mapping Wizard: a local web app, with no extraction logic of its own."""
