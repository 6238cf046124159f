"""From examples to locators: the assistant tools of the Mapping Wizard, with no user interface."""
