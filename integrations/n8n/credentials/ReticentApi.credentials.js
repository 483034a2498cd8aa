'use strict';

class ReticentApi {
  name = 'reticentApi';
  displayName = 'Reticent API';
  icon = 'file:../nodes/reticent.svg';

  properties = [
    {
      displayName: 'Base URL',
      name: 'baseUrl',
      type: 'string',
      default: 'http://127.0.0.1:8470',
      required: true,
      description: 'Where n8n reaches the Reticent server, without /v1',
    },
    {
      displayName: 'API Key',
      name: 'apiKey',
      type: 'string',
      typeOptions: { password: true },
      default: '',
      required: true,
      description: 'Make one with: reticent keys create n8n',
    },
  ];

  authenticate = {
    type: 'generic',
    properties: { headers: { Authorization: '=Bearer {{ $credentials.apiKey }}' } },
  };

  test = {
    request: { baseURL: '={{ $credentials.baseUrl }}', url: '/v1/memories', qs: { limit: 1, service: true } },
    rules: [
      { type: 'responseCode', properties: { value: 401, message: 'The key is unknown, expired or revoked' } },
    ],
  };
}

module.exports = { ReticentApi };
