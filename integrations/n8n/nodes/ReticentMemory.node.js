'use strict';

const { NodeOperationError } = require('n8n-workflow');
const { Conversation } = require('../lib/conversation');
const { SCOPE, STOP_ON_FAILURE, collectionOf } = require('../lib/fields');
const { CREDENTIAL } = require('../lib/request');
const { collection, text } = require('../lib/values');

class ReticentMemory {
  description = {
    displayName: 'Reticent Memory',
    name: 'reticentMemory',
    icon: 'file:reticent.svg',
    group: ['transform'],
    version: 1,
    description: "Keep an agent's conversations, and recall what bears on each message",
    defaults: { name: 'Reticent Memory' },
    codex: { categories: ['AI'], subcategories: { AI: ['Memory'], Memory: ['Other memories'] } },
    inputs: [],
    outputs: ['ai_memory'],
    outputNames: ['Memory'],
    credentials: [{ name: CREDENTIAL, required: true }],
    properties: [
      { ...collectionOf('Scope', 'scope', SCOPE), description: 'It needs a user or a chat' },
      { displayName: 'Session', name: 'session', type: 'string', default: '={{ $json.sessionId }}', required: true },
      {
        displayName: 'Message',
        name: 'message',
        type: 'string',
        default: '={{ $json.chatInput }}',
        description: "The same text as the agent's prompt. Memories are recalled for it.",
      },
      {
        displayName: 'Recent Messages',
        name: 'window',
        type: 'number',
        default: 20,
        noDataExpression: true,
        typeOptions: { minValue: 1, maxValue: 200 },
        description: "How many of the session's latest messages the agent is shown",
      },
      {
        displayName: 'Recalled Memories',
        name: 'recall',
        type: 'number',
        default: 5,
        noDataExpression: true,
        typeOptions: { minValue: 0, maxValue: 200 },
        description: 'How many other memories it is shown at most',
      },
      STOP_ON_FAILURE,
    ],
  };

  async supplyData(item) {
    // Loaded late, so that the other node works in an n8n without it.
    const { supplyMemory } = require('@n8n/ai-node-sdk');
    const conversation = new Conversation(this, {
      readTurns: () => this.getInputData(0, 'main').map((_, index) => turn(this, index)),
      window: this.getNodeParameter('window', item),
      recall: this.getNodeParameter('recall', item),
      fail: (error) => {
        if (this.getNodeParameter('stopOnFailure', item)) throw new NodeOperationError(this.getNode(), error.message);
        this.logger.warn(`${this.getNode().name}: ${error.message}`);
        this.addExecutionHints?.({ message: error.message, type: 'warning', location: 'outputPane' });
      },
    });
    return supplyMemory(this, conversation);
  }
}

function turn(context, item) {
  const scope = collection(context, 'scope', item, SCOPE);
  if (!scope.user && !scope.chat) {
    throw new Error('Scope needs a user or a chat, or the whole team could read the conversation.');
  }
  return {
    place: { ...scope, session: text(context.getNodeParameter('session', item, ''), 'Session') },
    message: String(context.getNodeParameter('message', item, '') ?? ''),
  };
}

module.exports = { ReticentMemory };
