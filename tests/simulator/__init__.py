"""Made-up drives that hold the monitor to the four promises of docs/alerts.md."""
