DROP TABLE unextracted;
