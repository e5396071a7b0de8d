"""Training: from a question bank and BERT to a bundle. The public way in is `penjing compress`."""
