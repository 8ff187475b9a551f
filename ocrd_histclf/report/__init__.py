"""The report that `histclf run` leaves: one HTML file, which fetches documents and pages as they are opened."""
