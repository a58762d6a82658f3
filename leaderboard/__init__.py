"""The leaderboard's pages. They only draw: tables and ranks come from the core."""
