"""From pages' evidence to a document's record, for any classifier."""
