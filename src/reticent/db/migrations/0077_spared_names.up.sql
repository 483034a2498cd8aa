-- The hashes of the other names in the directory that had this mark when it was made. It does not apply to them.
ALTER TABLE tombstones ADD spared integer[] NOT NULL DEFAULT '{}';
