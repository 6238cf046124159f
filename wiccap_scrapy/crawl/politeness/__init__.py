"""How a crawl treats each host: what robots.txt allows, and when the next request may go."""
