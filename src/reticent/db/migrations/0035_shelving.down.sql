DROP INDEX memories_forgotten, memories_imported, memories_documents;
