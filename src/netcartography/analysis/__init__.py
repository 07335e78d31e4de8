"""The jobs in an operator's terms: labelled data in, labelled results out."""
