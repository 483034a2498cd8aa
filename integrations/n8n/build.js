'use strict';
// n8n's verification requires that a package's nodes are in dist/.

const { cpSync, rmSync } = require('node:fs');

rmSync('dist', { recursive: true, force: true });
for (const folder of ['credentials', 'lib', 'nodes']) cpSync(folder, `dist/${folder}`, { recursive: true });
