"""What is normal for a site, and how a run departs from it."""
