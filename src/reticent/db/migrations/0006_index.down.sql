DROP TABLE unembedded, vectors, models, tallies, postings, entries;
