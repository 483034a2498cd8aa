// `scripts/types` writes this file from the OpenAPI document.
export interface components {
    schemas: {
        /**
         * @description A row of the access log. `user`, `viewed_as` and `chat` are pseudonyms, and `cost` is None if a price is unknown.
         *
         *     With the dashboard's "View as", the reader is the credential: `user` is None, and `viewed_as` is the viewed user.
         */
        AccessEntry: {
            /** Format: date-time */
            at: string;
            operation: string;
            outcome: string;
            degraded: (false | "no_reranker" | "local" | "language" | "keywords" | "stale" | "instructions") | null;
            credential: string;
            user: string | null;
            agent: string | null;
            project: string | null;
            chat: string | null;
            area: string | null;
            subject: string | null;
            memory_ids: string[];
            scores: number[];
            request_id: string | null;
            trace_id: string | null;
            source: string | null;
            workflow: string | null;
            feature: string | null;
            tokens: number;
            cost: number | null;
            duration_ms: number;
            viewed_as?: string | null;
            key_name?: string | null;
        };
        /** @description The totals are those of all calls that match, and `items` is one page of them, newest first. */
        AccessReport: {
            calls: number;
            operations: {
                [key: string]: number;
            };
            failures: number;
            reads: number;
            uses: number;
            most_read: components["schemas"]["MostRead"][];
            items: components["schemas"]["AccessEntry"][];
            next: string | null;
        };
        /** @description The calls of one agent or workflow, of those without one, or of all. An attempt is a search for memories. */
        Activity: {
            name: string | null;
            /** @default 0 */
            calls?: number;
            /** @default 0 */
            failed_calls?: number;
            /** @default 0 */
            attempts?: number;
            /** @default 0 */
            failures?: number;
            /** @default 0 */
            degraded?: number;
            /** @default 0 */
            cache_hits?: number;
            /** @default 0 */
            runs?: number;
            /** @default 0 */
            runs_with_memory?: number;
            mean_score?: number | null;
            median_ms?: number | null;
            p95_ms?: number | null;
            /** @default 0 */
            tokens?: number;
            /** @default 0 */
            cost?: number;
            /** @default 0 */
            unpriced_calls?: number;
            memory_share?: number | null;
            memories?: number | null;
        };
        AddAliasInput: {
            id: string;
            alias: string;
        };
        AddClearanceInput: {
            id: string;
            tag: string;
        };
        AddGroupMemberInput: {
            id: string;
            user: string;
        };
        AddMemberInput: {
            id: string;
            user: string;
        };
        AddMessagesInput: {
            /** @description chat, private, team or public. By default a new memory's is chat in a chat, else private if there is a user, else team. With an audience it is shared. */
            visibility?: ("chat" | "private" | "shared" | "team" | "public") | null;
            /** @description Who may read it beside its owner: {"users": [...], "groups": [...], "staff": true}. */
            audience?: components["schemas"]["Audience"] | null;
            /** @description Its tags. */
            tags?: string[] | null;
            /** @description The messages, oldest first. Those of the OpenAI, Anthropic and LangChain SDKs are taken too. */
            messages: components["schemas"]["Message"][];
            /** @description The session's name. */
            session?: string | null;
            /** @description Carry out what users ask in them, such as "forget that" or "between us". Default: false. */
            follow_requests?: boolean;
        };
        AddParticipantInput: {
            /** @description Also let them read what was stored before they joined. Default: false. */
            history?: boolean;
            id: string;
            user: string;
        };
        Agent: {
            id: string;
            display_name: string | null;
            call_name: string | null;
            role: string | null;
            expertise: string[];
            system_prompt: string | null;
            model: string | null;
            /** @enum {string} */
            model_tier: "premium" | "standard" | "budget" | "ultra_budget";
            memory: boolean;
            quota: number | null;
            retention_days: number | null;
            confidence_floor: number | null;
            retention_tier: ("auto" | "session" | "temporary" | "standard" | "eternal") | null;
            framework: ("GDPR" | "CCPA" | "HIPAA") | null;
            data_region: string | null;
            /** @default true */
            follow_requests?: boolean;
        };
        AgentFields: {
            /** @description The name to show. */
            display_name?: string | null;
            /** @description The name by which people address it. */
            call_name?: string | null;
            /** @description What it is there for. */
            role?: string | null;
            /** @description Its subjects. */
            expertise?: string[] | null;
            /** @description Its instructions. */
            system_prompt?: string | null;
            /** @description Its language model. */
            model?: string | null;
            /** @description Its models' price class: premium, standard (the default), budget or ultra_budget. */
            model_tier?: ("premium" | "standard" | "budget" | "ultra_budget") | null;
            /** @description Whether it stores and recalls. */
            memory?: boolean | null;
            /** @description Whether ask, the proxy and the bots carry out requests such as "forget that". */
            follow_requests?: boolean | null;
            /** @description The most memories that it may have. */
            quota?: number | null;
            /** @description How long its memories are kept. */
            retention_days?: number | null;
            /** @description Expire memories that decay below this. */
            confidence_floor?: number | null;
            /** @description auto, or one of session, temporary, standard and eternal. */
            retention_tier?: ("auto" | "session" | "temporary" | "standard" | "eternal") | null;
            /** @description GDPR, CCPA or HIPAA, for the audit report. */
            framework?: ("GDPR" | "CCPA" | "HIPAA") | null;
            /** @description Where its data is kept, for the audit report. */
            data_region?: string | null;
            /** @description Agree that new retention expires memories at once. Default: false. */
            confirm?: boolean;
        };
        AgentList: {
            items: components["schemas"]["Agent"][];
        };
        /** @description An agent needs `attention` when a request about it is overdue, or a purge of its memories is late. */
        AgentStatus: {
            id: string;
            /** @enum {string} */
            status: "ok" | "attention" | "on_hold" | "unlabelled";
            framework: ("GDPR" | "CCPA" | "HIPAA") | null;
            data_region: string | null;
            memory: boolean;
            retention_days: number | null;
            retention_tier: string | null;
            memories: number;
            operations: number;
        };
        /**
         * @description `tokens` counts the prompt and the answer. `cost` is in USD, and None if a price is unknown.
         *
         *     `id` is the stored answer's, and None if nothing was stored. `requests` is what was done on request.
         */
        Answer: {
            text: string;
            hits: components["schemas"]["Hit"][];
            model: string;
            tokens: number;
            cost: number | null;
            prompt_tokens: number;
            finish_reason: string | null;
            id: string | null;
            template: string;
            template_version: number;
            /** @enum {unknown} */
            degraded: false | "no_reranker" | "local" | "language" | "keywords" | "stale" | "instructions";
            skipped: ("policy" | "memory_off") | null;
            requests?: components["schemas"]["RequestOutcome"][];
        };
        /** @description What `apply` did to one record, or would do. A new key's `secret` is shown this once. */
        Applied: {
            kind: string;
            id: string;
            /** @enum {string} */
            action: "created" | "changed" | "unchanged";
            fields: string[];
            secret?: string | null;
            warnings?: string[];
        };
        AppliedList: {
            items: components["schemas"]["Applied"][];
        };
        ApplyInput: {
            tags?: {
                [key: string]: components["schemas"]["TagFields"];
            };
            users?: {
                [key: string]: components["schemas"]["UserFields"];
            };
            agents?: {
                [key: string]: components["schemas"]["AgentFields"];
            };
            projects?: {
                [key: string]: components["schemas"]["ProjectFields"];
            };
            groups?: {
                [key: string]: components["schemas"]["GroupFields"];
            };
            chats?: {
                [key: string]: components["schemas"]["ChatFields"];
            };
            keys?: {
                [key: string]: components["schemas"]["KeyFields"];
            };
            /**
             * @description Only report what would change.
             * @default false
             */
            dry_run?: boolean | null;
        };
        ApproveErasureInput: {
            id: string;
        };
        ApproveInput: {
            /** @description Of two look-alike or contradictory notes, the one to keep. */
            keep?: string | null;
            /** @description For a pattern, the text of the new team note. */
            text?: string | null;
            id: string;
        };
        ApproveResult: {
            memory: components["schemas"]["Memory"] | null;
        };
        AskInput: {
            /** @description Also look in these projects; * is all. */
            projects?: string[] | "*" | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | "*" | null;
            /** @description What was true at this time. */
            as_of?: string | null;
            /** @description What was believed at this time. */
            known_at?: string | null;
            /** @description Keep these types. */
            types?: string[] | null;
            /** @description Keep these kinds: note, message, chunk or summary. */
            kinds?: ("note" | "message" | "chunk" | "summary")[] | null;
            /** @description Keep these layers: session, personal, project or ecosystem. */
            layers?: ("session" | "personal" | "project" | "ecosystem")[] | null;
            /** @description Keep these sources. */
            sources?: string[] | null;
            /** @description The conversation to continue. Its latest messages go into the prompt. */
            session?: string | null;
            /** @description Require all of these tags. */
            tags?: string[] | null;
            /** @description A condition on metadata, such as {"floor": {"$gte": 2}}. */
            where?: {
                [key: string]: unknown;
            } | null;
            /** @description Keep what began at this time or later. */
            since?: string | null;
            /** @description Keep what began before this time. */
            until?: string | null;
            /** @description Keep decisions with these statuses. */
            statuses?: ("proposed" | "accepted" | "rejected" | "deprecated")[] | null;
            /** @description Keep this document's chunks. */
            document?: string | null;
            /** @description Keep only what is pinned, or only what is not. */
            pinned?: boolean | null;
            /** @description Leave out hits that score less, from 0 to 1. */
            min_score?: number | null;
            /** @description The time from which "last week" is counted. Its zone wins, unless UTC. */
            now?: string | null;
            /** @description How much to favour newer memories, from 0 to 1. Default: 0. */
            recency?: number;
            /** @description A policy: default, budget-constrained, quality-focused, or a task. */
            policy?: string | null;
            /** @description The task at hand. A known one keeps its types. */
            task?: string | null;
            /** @description Where the request comes from, for the policy and the log. */
            source?: string | null;
            /** @description What the policy may spend, in USD. */
            budget?: number | null;
            /** @description The most tokens that the prompt may have. */
            max_tokens?: number | null;
            /**
             * @description How many memories to take, and from which layers. Default: "default".
             * @enum {string}
             */
            preset?: "default" | "brief" | "compact" | "planning";
            /** @description How many memories, in place of the preset's number. */
            limit?: number | null;
            /** @description The template's name. Default: "default". */
            template?: string;
            /** @description An earlier step's output. */
            chained?: unknown;
            /** @description More texts for the prompt, each by the name of its tag. */
            extra?: {
                [key: string]: string;
            } | null;
            /** @description What to ask the model. */
            prompt: string;
            /** @description The model to try first. */
            model?: string | null;
            /** @description The most tokens that the answer may have. */
            max_output_tokens?: number | null;
            /** @description Whether to store the question and the answer. Default: true. */
            store?: boolean;
            /** @description Whether to carry out a request such as "forget that". By default, as the agent is set. */
            follow_requests?: boolean | null;
        };
        /** @description Who may read a shared memory, beside its owner: anyone whom any of these names. */
        Audience: {
            users?: string[];
            groups?: string[];
            staff?: boolean;
        };
        /** @description `operations` and `actions` count the period's rows of the two logs. The other fields show the current state. */
        AuditReport: {
            /** Format: date-time */
            since: string;
            /** Format: date-time */
            until: string;
            framework: ("GDPR" | "CCPA" | "HIPAA") | null;
            operations: {
                [key: string]: number;
            };
            actions: {
                [key: string]: number;
            };
            pending: components["schemas"]["Erasure"][];
            overdue: components["schemas"]["Erasure"][];
            late_purges: components["schemas"]["Erasure"][];
            holds: components["schemas"]["Hold"][];
            agents: components["schemas"]["AgentStatus"][];
        };
        AuditReportInput: {
            /** @description From this time on; by default 30 days before the end. */
            since?: string | null;
            /** @description Before this time. */
            until?: string | null;
            /** @description Only what is labelled GDPR, CCPA or HIPAA. */
            framework?: ("GDPR" | "CCPA" | "HIPAA") | null;
        };
        Branch: {
            name: string;
            project: string;
            user: string | null;
            /** Format: date-time */
            forked_at: string;
        };
        BranchList: {
            items: components["schemas"]["Branch"][];
        };
        Chat: {
            id: string;
            project: string | null;
            purpose: string | null;
            strangers: boolean;
            participants: string[];
            /**
             * @default from_join
             * @enum {string}
             */
            history?: "from_join" | "shared";
            timezone?: string | null;
            warnings?: string[];
        };
        ChatFields: {
            /** @description Its participants. */
            participants?: string[] | null;
            /** @description The project that it belongs to. */
            project?: string | null;
            /** @description What it is for. */
            purpose?: string | null;
            /** @description Whether someone unknown may be listening. */
            strangers?: boolean | null;
            /** @description from_join (the default) hides earlier memories from newcomers, and shared shows them. */
            history?: ("from_join" | "shared") | null;
            /** @description The zone of its days. By default, that of whoever asks. */
            timezone?: string | null;
        };
        ChatList: {
            items: components["schemas"]["Chat"][];
        };
        ChatMessage: {
            /** @enum {string} */
            role: "user" | "assistant" | "system" | "developer" | "tool";
            content?: string | {
                [key: string]: unknown;
            }[] | null;
            name?: string | null;
            tool_calls?: {
                [key: string]: unknown;
            }[] | null;
            tool_call_id?: string | null;
        } & {
            [key: string]: unknown;
        };
        Check: {
            /** @enum {string} */
            name: "database" | "extension" | "migrations" | "row_security" | "model" | "jobs" | "disk";
            /** @enum {string} */
            status: "ok" | "warning" | "failed" | "skipped";
            finding: string;
            fix?: string | null;
        };
        CheckList: {
            items: components["schemas"]["Check"][];
        };
        /** @description Memories of about one age. One is at risk if it has faded or is expiring. */
        Cohort: {
            first_day: number;
            last_day: number | null;
            /** @default 0 */
            memories?: number;
            mean_original_confidence?: number | null;
            mean_current_confidence?: number | null;
            /** @default 0 */
            unused?: number;
            /** @default 0 */
            faded?: number;
            /** @default 0 */
            expiring?: number;
            /** @default 0 */
            at_risk?: number;
        };
        CohortList: {
            items: components["schemas"]["Cohort"][];
        };
        CompareBranchInput: {
            name: string;
        };
        /** @description A row of the compliance log. `actor`, `subject` and `object` are pseudonyms. */
        ComplianceEntry: {
            number: number;
            /** Format: date-time */
            at: string;
            action: string;
            credential: string;
            actor: string | null;
            subject: string | null;
            object: string | null;
            reference: string | null;
            framework: ("GDPR" | "CCPA" | "HIPAA") | null;
            details: {
                [key: string]: unknown;
            };
            hash: string;
        };
        /**
         * @description A prompt, as `messages` for a chat API and as one `text`. By `tokenizer`, neither has more than `tokens`.
         *
         *     When you store your model's answer, pass `sources` as its `derived_from`.
         */
        Context: {
            messages: {
                [key: string]: unknown;
            }[];
            text: string;
            tokens: number;
            hits: components["schemas"]["Hit"][];
            cut: components["schemas"]["Cut"][];
            sources: string[];
            memory_tokens: number;
            tokenizer: string;
            template: string;
            template_version: number;
            /** @enum {unknown} */
            degraded: false | "no_reranker" | "local" | "language" | "keywords" | "stale" | "instructions";
            skipped: ("policy" | "memory_off") | null;
        };
        ContextInput: {
            /** @description Also look in these projects; * is all. */
            projects?: string[] | "*" | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | "*" | null;
            /** @description What was true at this time. */
            as_of?: string | null;
            /** @description What was believed at this time. */
            known_at?: string | null;
            /** @description Keep these types. */
            types?: string[] | null;
            /** @description Keep these kinds: note, message, chunk or summary. */
            kinds?: ("note" | "message" | "chunk" | "summary")[] | null;
            /** @description Keep these layers: session, personal, project or ecosystem. */
            layers?: ("session" | "personal" | "project" | "ecosystem")[] | null;
            /** @description Keep these sources. */
            sources?: string[] | null;
            /** @description The conversation to continue. Its latest messages go into the prompt. */
            session?: string | null;
            /** @description Require all of these tags. */
            tags?: string[] | null;
            /** @description A condition on metadata, such as {"floor": {"$gte": 2}}. */
            where?: {
                [key: string]: unknown;
            } | null;
            /** @description Keep what began at this time or later. */
            since?: string | null;
            /** @description Keep what began before this time. */
            until?: string | null;
            /** @description Keep decisions with these statuses. */
            statuses?: ("proposed" | "accepted" | "rejected" | "deprecated")[] | null;
            /** @description Keep this document's chunks. */
            document?: string | null;
            /** @description Keep only what is pinned, or only what is not. */
            pinned?: boolean | null;
            /** @description Leave out hits that score less, from 0 to 1. */
            min_score?: number | null;
            /** @description The time from which "last week" is counted. Its zone wins, unless UTC. */
            now?: string | null;
            /** @description How much to favour newer memories, from 0 to 1. Default: 0. */
            recency?: number;
            /** @description A policy: default, budget-constrained, quality-focused, or a task. */
            policy?: string | null;
            /** @description The task at hand. A known one keeps its types. */
            task?: string | null;
            /** @description Where the request comes from, for the policy and the log. */
            source?: string | null;
            /** @description What the policy may spend, in USD. */
            budget?: number | null;
            /** @description The most tokens that the prompt may have. */
            max_tokens?: number | null;
            /**
             * @description How many memories to take, and from which layers. Default: "default".
             * @enum {string}
             */
            preset?: "default" | "brief" | "compact" | "planning";
            /** @description How many memories, in place of the preset's number. */
            limit?: number | null;
            /** @description The template's name. Default: "default". */
            template?: string;
            /** @description An earlier step's output. */
            chained?: unknown;
            /** @description More texts for the prompt, each by the name of its tag. */
            extra?: {
                [key: string]: string;
            } | null;
            /** @description What the model will be asked. */
            query: string;
        };
        CorrectProfileInput: {
            /** @description The entry's id. */
            id: string;
            /** @description Its new wording. Without one, the entry is removed. */
            text?: string | null;
        };
        /**
         * @description What one agent, user or the like spent on one kind of call.
         *
         *     `cost` is in USD, and covers the calls whose price was known. It is None if there were none. `memory_share` is the
         *     fraction of the prompts' tokens that memory added.
         */
        Cost: {
            name: string | null;
            /** @enum {string} */
            kind: "embedding" | "model";
            calls: number;
            input_tokens: number;
            output_tokens: number;
            cost: number | null;
            unpriced_calls: number;
            memory_share: number | null;
        };
        CostList: {
            items: components["schemas"]["Cost"][];
        };
        CostsInput: {
            /**
             * @description What to group the costs by.
             * @default model
             * @enum {string}
             */
            by?: "agent" | "user" | "project" | "workflow" | "feature" | "model" | "day";
            /** @description From this time on. */
            since?: string | null;
            /** @description Before this time. */
            until?: string | null;
            /** @description Only this agent's costs. */
            agent?: string | null;
            /** @description Only this project's costs. */
            project?: string | null;
        };
        CreateBranchInput: {
            /** @description The branch's name. */
            name: string;
        };
        CreateKeyInput: {
            /** @description What it is for. */
            name: string;
            /** @description Some of read, write, admin, debug and compliance; by default read and write. */
            rights?: ("read" | "write" | "admin" | "debug" | "compliance")[] | null;
            /** @description Bind it to this user. */
            user?: string | null;
            /** @description Bind it to this agent. */
            agent?: string | null;
            /** @description Bind it to this project. */
            project?: string | null;
            /** @description When it stops working. */
            expires_at?: string | null;
            /** @description The most calls a minute. */
            rate_limit?: number | null;
        };
        CreateLoginInput: {
            /** @description What it is for. */
            name: string;
            /** @description Some of read, write, admin, debug and compliance; by default read and write. */
            rights?: ("read" | "write" | "admin" | "debug" | "compliance")[] | null;
            /** @description Bind it to this user. */
            user?: string | null;
            /** @description Bind it to this agent. */
            agent?: string | null;
            /** @description Bind it to this project. */
            project?: string | null;
            /** @description When it stops working. */
            expires_at?: string | null;
            /** @description The most calls a minute. */
            rate_limit?: number | null;
        };
        /** @description Something that did not fit: left out, or shown only by an excerpt. `layer` names its section. */
        Cut: {
            layer: string;
            memory_id: string | null;
            /**
             * @default dropped
             * @enum {string}
             */
            how?: "dropped" | "excerpted";
        };
        DebugAccessLogInput: {
            /** @description From this time on. */
            since?: string | null;
            /** @description Before this time. */
            until?: string | null;
            /**
             * @description The most to return.
             * @default 50
             */
            limit?: number;
            /** @description Only this agent's. */
            agent?: string | null;
            /** @description Only this project's. */
            project?: string | null;
            /** @description Only this workflow's calls. */
            workflow?: string | null;
            /** @description Calls of this user, by id or pseudonym. */
            user?: string | null;
            /** @description Calls that touched this memory. */
            memory?: string | null;
            /** @description Such as recall or debug.why. */
            operation?: string | null;
            /** @description Continue after an earlier page. */
            cursor?: string | null;
        };
        DebugDecayInput: {
            /** @description Only this user's, by id or pseudonym. */
            user?: string | null;
            /** @description Only this agent's. */
            agent?: string | null;
            /** @description Only this project's. */
            project?: string | null;
            /** @description Only this chat's, by id or pseudonym. */
            chat?: string | null;
            /** @description note, message, chunk or summary. */
            kind?: ("note" | "message" | "chunk" | "summary") | null;
            /** @description Only this type. */
            type?: string | null;
        };
        DebugDriftInput: {
            /**
             * @description How many texts to embed again, to check their vectors.
             * @default 200
             */
            sample?: number;
            /**
             * @description Embed all of them again.
             * @default false
             */
            full?: boolean | null;
        };
        DebugInspectInput: {
            id: string;
            /**
             * @description The size of a page.
             * @default 50
             */
            limit?: number;
            /** @description Continue after an earlier page. */
            cursor?: string | null;
        };
        DebugListInput: {
            /**
             * @description The size of a page.
             * @default 50
             */
            limit?: number;
            /** @description Continue after an earlier page. */
            cursor?: string | null;
            /** @description Only this user's, by id or pseudonym. */
            user?: string | null;
            /** @description Only this agent's. */
            agent?: string | null;
            /** @description Only this project's. */
            project?: string | null;
            /** @description Only this chat's, by id or pseudonym. */
            chat?: string | null;
            /** @description note, message, chunk or summary. */
            kind?: ("note" | "message" | "chunk" | "summary") | null;
            /** @description Only this type. */
            type?: string | null;
            /** @description Such as active, superseded, expired or forgotten. */
            status?: ("active" | "future" | "ended" | "superseded" | "expired" | "forgotten" | "erased" | "source_gone") | null;
            /**
             * @description Only those that have faded or are expiring.
             * @default false
             */
            at_risk?: boolean | null;
        };
        DebugStatsInput: {
            /** @description From this time on. */
            since?: string | null;
            /** @description Before this time. */
            until?: string | null;
            /**
             * @description The most to return.
             * @default 50
             */
            limit?: number;
            /** @description Only this agent's. */
            agent?: string | null;
            /** @description Only this project's. */
            project?: string | null;
            /** @description Only this workflow's calls. */
            workflow?: string | null;
        };
        DebugWhyInput: {
            /** @description Also look in these projects; * is all. */
            projects?: string[] | "*" | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | "*" | null;
            /** @description What was true at this time. */
            as_of?: string | null;
            /** @description What was believed at this time. */
            known_at?: string | null;
            /** @description Keep these types. */
            types?: string[] | null;
            /** @description Keep these kinds: note, message, chunk or summary. */
            kinds?: ("note" | "message" | "chunk" | "summary")[] | null;
            /** @description Keep these layers: session, personal, project or ecosystem. */
            layers?: ("session" | "personal" | "project" | "ecosystem")[] | null;
            /** @description Keep these sources. */
            sources?: string[] | null;
            /** @description Keep this session. */
            session?: string | null;
            /** @description Require all of these tags. */
            tags?: string[] | null;
            /** @description A condition on metadata, such as {"floor": {"$gte": 2}}. */
            where?: {
                [key: string]: unknown;
            } | null;
            /** @description Keep what began at this time or later. */
            since?: string | null;
            /** @description Keep what began before this time. */
            until?: string | null;
            /** @description Keep decisions with these statuses. */
            statuses?: ("proposed" | "accepted" | "rejected" | "deprecated")[] | null;
            /** @description Keep this document's chunks. */
            document?: string | null;
            /** @description Keep only what is pinned, or only what is not. */
            pinned?: boolean | null;
            /** @description Leave out hits that score less, from 0 to 1. */
            min_score?: number | null;
            /** @description The time from which "last week" is counted. Its zone wins, unless UTC. */
            now?: string | null;
            /** @description How much to favour newer memories, from 0 to 1. Default: 0. */
            recency?: number;
            /** @description A policy: default, budget-constrained, quality-focused, or a task. */
            policy?: string | null;
            /** @description The task at hand. A known one keeps its types. */
            task?: string | null;
            /** @description Where the request comes from, for the policy and the log. */
            source?: string | null;
            /** @description What the policy may spend, in USD. */
            budget?: number | null;
            /** @description The recall's query. */
            query: string;
            /** @description The recall's limit. Default: 10. */
            limit?: number;
            /** @description The scope's user. */
            user?: string | null;
            /** @description The scope's agent. */
            agent?: string | null;
            /** @description The scope's project. */
            project?: string | null;
            /** @description The scope's chat. */
            chat?: string | null;
            /** @description The scope's area. */
            area?: string | null;
            /** @description The scope's branch. */
            branch?: string | null;
            id: string;
        };
        /**
         * @description A memory that a branch changed: `base` is its version at the fork, and `main` the project's present one.
         *
         *     It is a `conflict` if the project has changed it too.
         */
        Difference: {
            id: string;
            /** @enum {string} */
            change: "added" | "modified" | "forgotten";
            conflict: boolean;
            base: components["schemas"]["Memory"] | null;
            branch: components["schemas"]["Memory"] | null;
            main: components["schemas"]["Memory"] | null;
        };
        DifferenceList: {
            items: components["schemas"]["Difference"][];
        };
        /** @description One version of a document. `valid_from` is when it was ingested. */
        Document: {
            name: string;
            title: string | null;
            chunks: number;
            /** @enum {string} */
            visibility: "chat" | "private" | "shared" | "team" | "public";
            tags: string[];
            user: string | null;
            agent: string | null;
            project: string | null;
            chat: string | null;
            /** Format: date-time */
            valid_from: string;
            audience: components["schemas"]["Audience"] | null;
        };
        DocumentList: {
            items: components["schemas"]["Document"][];
        };
        DownloadExportInput: {
            id: string;
            /** @default  */
            expires?: string;
            /** @default  */
            signature?: string;
        };
        /** @description `sampled` of the `versions` had their vectors and terms recomputed. `unchecked` says what was skipped. */
        Drift: {
            findings: components["schemas"]["Finding"][];
            versions: number;
            sampled: number;
            unchecked: string | null;
        };
        DropBranchInput: {
            name: string;
        };
        EraseMentionsInput: {
            /** @description Purge at once, instead of after 30 days. That cannot be undone. Default: false. */
            immediately?: boolean;
            /** @description The ids of the memories to erase, from the erasure's mentions. */
            memories: string[];
            id: string;
        };
        /** @description An erasure request. The purge clears its free text, and leaves only the `pseudonym` of a fully erased subject. */
        Erasure: {
            id: string;
            /** @enum {string} */
            status: "requested" | "approved" | "rejected" | "executed" | "restored" | "purging" | "purged";
            /** @enum {string} */
            subject_kind: "user" | "agent" | "project" | "chat";
            subject: string | null;
            pseudonym: string;
            reason: string | null;
            legal_basis: string | null;
            framework: ("GDPR" | "CCPA" | "HIPAA") | null;
            types: string[] | null;
            before: string | null;
            confidence_below: number | null;
            /** Format: date-time */
            requested_at: string;
            requested_by: string;
            /** Format: date-time */
            due_at: string;
            decided_at: string | null;
            decided_by: string | null;
            executed_at: string | null;
            purge_at: string | null;
            purged_at: string | null;
            memories: number | null;
            derived: number | null;
            mentions: string[] | null;
            revisions: number | null;
            other_names: string[] | null;
            stranger_chats: string[] | null;
        };
        /**
         * @description What an erasure would remove: the subject's `memories`, other people's `derived` from them, and rows by table.
         *
         *     `revisions` counts the versions of other people's memories that would lose the user's wording.
         *     `mentions` lists other people's memories that name the subject; they are not erased. `hold` is a legal hold that
         *     would block the purge. Both are None without the right `compliance`.
         *
         *     `stranger_chats` are the user's chats that the purge would give a stranger, since the user may still be listening.
         *     Those rooms then recall no team, project or shared memories, until `strangers` is switched off.
         */
        ErasurePreview: {
            memories: number;
            derived: number;
            tables: {
                [key: string]: number;
            };
            mentions: string[] | null;
            hold: string | null;
            revisions: number;
            stranger_chats: string[];
        };
        ErasureReceiptInput: {
            id: string;
        };
        /**
         * @description One change, and who made it. A text is None where the room may not read it now, or it is forgotten.
         *
         *     `successor` is the memory that superseded this one. An event from `follow` has a `cursor` to resume from.
         */
        Event: {
            /** Format: date-time */
            at: string;
            /** @enum {string} */
            change: "created" | "modified" | "reverted" | "superseded" | "forgotten" | "restored";
            memory_id: string;
            /** @enum {string} */
            kind: "note" | "message" | "chunk" | "summary";
            user: string | null;
            agent: string | null;
            before: string | null;
            after: string | null;
            successor: string | null;
            cursor?: string | null;
        };
        ExecuteErasureInput: {
            /** @description Purge at once, instead of after 30 days. That cannot be undone. Default: false. */
            immediately?: boolean;
            id: string;
        };
        /**
         * @description `eligible` means that only ranking can keep the memory out. `returned` is None if that was not tried.
         *
         *     `score` and `rank` are None for a memory that the caller may not read.
         */
        Explanation: {
            id: string;
            eligible: boolean;
            returned: boolean | null;
            reasons: components["schemas"]["Reason"][];
            score?: number | null;
            rank?: number | null;
            /**
             * @default false
             * @enum {unknown}
             */
            degraded?: false | "no_reranker" | "local" | "language" | "keywords" | "stale" | "instructions";
        };
        ExtractInput: {
            /** @description The messages to extract facts from. */
            texts: string[];
            /** @description Which facts to extract. Overrides the store's setting. */
            instructions?: string | null;
        };
        /** @description What a model extracted from messages. A later fact with the same `key` supersedes it. */
        Fact: {
            text: string;
            key: string;
            sources: number[];
        };
        FactList: {
            items: components["schemas"]["Fact"][];
        };
        /** @description One kind of drift in one table. `examples` has the ids of up to 20 of the memories. */
        Finding: {
            /** @enum {string} */
            kind: "uses" | "confidence" | "postings" | "tallies" | "vectors" | "model" | "orphans" | "expired";
            table: string;
            count: number;
            examples: string[];
            sentence: string;
            fix: string;
            /** @default false */
            repaired?: boolean;
        };
        FollowInput: {
            /** @description Other projects to look in, or * for all. */
            projects?: string[] | null;
            /** @description Other chats to look in, or * for all. */
            chats?: string[] | null;
            /** @description Start at this time. By default, now. */
            since?: string | null;
            /** @description Only changes on this subject. */
            query?: string | null;
            /** @description Keep these kinds: note, message, chunk or summary. */
            kinds?: ("note" | "message" | "chunk" | "summary")[] | null;
            /** @description Continue after an earlier page or event. */
            cursor?: string | null;
        };
        FollowRequestInput: {
            /**
             * @description What the user asks for.
             * @enum {string}
             */
            kind: "forget" | "confide" | "remember" | "instruct" | "withdraw" | "undo" | "show_profile" | "share" | "confirm";
            /** @description The topic, or the text of the note or instruction. */
            text?: string | null;
            /** @description Literal values to forget. */
            values?: string[] | null;
            /** @description The memories meant. With no text or value either, it is the user's last message. */
            ids?: string[] | null;
            /** @description Who must not hear it, or whom to share it with. */
            names?: string[] | null;
            /** @description The conversation's session. */
            session?: string | null;
        };
        ForgetAboutInput: {
            /** @description A topic, or a value such as a code or a quoted phrase. */
            text: string;
            /** @description Only report what would be forgotten. Default: false. */
            dry_run?: boolean;
        };
        /** @description What a description took, of what the room could read. `restore(id)` undoes it all. */
        ForgetAboutReport: {
            id: string | null;
            memories: components["schemas"]["Memory"][];
            rewritten: string[];
            values_removed: number;
            others_remain: boolean;
            is_unclear: boolean;
            /** @default false */
            dry_run?: boolean;
            /** @default false */
            degraded?: boolean;
        };
        ForgetDocumentInput: {
            name: string;
        };
        ForgetImportInput: {
            id: string;
        };
        ForgetImportResult: {
            memories: number;
        };
        ForgetInput: {
            id: string;
        };
        /** @description What was hidden with a memory. `total` counts it all, and `derived` has the ids that the room could read. */
        ForgetReport: {
            id: string;
            derived: string[];
            total: number;
        };
        GetAgentInput: {
            id: string;
        };
        GetChatInput: {
            id: string;
        };
        GetErasureInput: {
            id: string;
        };
        GetGroupInput: {
            id: string;
        };
        GetMemoryInput: {
            id: string;
            /** @description Also look in these projects; * is all. */
            projects?: string[] | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | null;
            /** @description What was true at this time. */
            as_of?: string | null;
            /** @description What was believed at this time. */
            known_at?: string | null;
        };
        GetProfileInput: {
            /** @description Also look in these projects; * is all. */
            projects?: string[] | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | null;
            /** @description What was true at this time. */
            as_of?: string | null;
            /** @description What was believed at this time. */
            known_at?: string | null;
        };
        GetProjectInput: {
            id: string;
        };
        GetTagInput: {
            id: string;
        };
        GetTemplateInput: {
            name: string;
            /** @description By default, the version in use. */
            version?: number | null;
        };
        GetUserInput: {
            id: string;
        };
        /** @description People whom an audience can name together. */
        Group: {
            id: string;
            name: string | null;
            members: string[];
            warnings?: string[];
        };
        GroupFields: {
            /** @description A name to show. */
            name?: string | null;
            /** @description Its members. */
            members?: string[] | null;
        };
        GroupList: {
            items: components["schemas"]["Group"][];
        };
        /** @description Replaces text that the caller may not read. One user's equal texts have equal hashes. `size` is in bytes. */
        Hidden: {
            hash: string;
            size: number;
        };
        HistoryInput: {
            id: string;
            /** @description Also look in these projects; * is all. */
            projects?: string[] | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | null;
        };
        /** @description A recalled memory, with its relevance from 0 to 1. An explanation and neighbours come only on request. */
        Hit: {
            memory: components["schemas"]["Memory"];
            score: number;
            explanation?: {
                [key: string]: number;
            } | null;
            neighbours?: components["schemas"]["Memory"][] | null;
            neighbours_before?: number | null;
            updated_by?: string[];
        };
        Hold: {
            id: string;
            /** @enum {string} */
            subject_kind: "user" | "agent" | "project" | "chat" | "group";
            subject: string;
            reason: string;
            /** Format: date-time */
            placed_at: string;
        };
        HoldList: {
            items: components["schemas"]["Hold"][];
        };
        IdentifyInput: {
            pseudonym: string;
        };
        IdentifyResult: {
            id: string;
        };
        /** @description One imported file. It counts only the `memories` that the scope may forget, and those that are `forgotten`. */
        Import: {
            id: string;
            /** @enum {string} */
            format: "whatsapp" | "telegram" | "slack" | "discord" | "messenger" | "chatgpt" | "claude" | "claude_code" | "mem0" | "n8n" | "csv" | "excel" | "jsonl" | "reticent";
            /** Format: date-time */
            imported_at: string;
            memories: number;
            forgotten: number;
            visibilities: ("chat" | "private" | "shared" | "team" | "public")[];
            /** Format: date-time */
            first_at: string;
            /** Format: date-time */
            last_at: string;
        };
        ImportFileInput: {
            /** @description A name to use in place of the file's or the folder's own. */
            name?: string | null;
            /** @description Who may read it: chat, private, team or public. */
            visibility?: ("chat" | "private" | "shared" | "team" | "public") | null;
            /** @description Who may read it beside its owner: {"users": [...], "groups": [...], "staff": true}. */
            audience?: components["schemas"]["Audience"] | null;
            /** @description Tags for all that is stored. */
            tags?: string[] | null;
            /** @description The text encoding, such as cp1250. By default it is detected. */
            encoding?: string | null;
            /** @description Store again what would be left out: forgotten, or all for erased data too. */
            bring_back?: ("forgotten" | "all") | null;
            /** @description The file's format. By default it is detected. */
            format?: ("whatsapp" | "telegram" | "slack" | "discord" | "messenger" | "chatgpt" | "claude" | "claude_code" | "mem0" | "n8n" | "csv" | "excel" | "jsonl" | "reticent") | null;
            /** @description The user for each speaker, owner or n8n session. Default: {}. */
            users?: {
                [key: string]: string;
            };
            /** @description The column for each field, such as text or at. Default: {}. */
            columns?: {
                [key: string]: string;
            };
            /** @description The zone of times that have none. Default: "UTC". */
            timezone?: string;
            /** @description The order of day, month and year, where the dates are ambiguous. */
            date_order?: ("dmy" | "mdy" | "ymd") | null;
            /** @description Report what would be stored, and store nothing. Default: false. */
            dry_run?: boolean;
            /** Format: binary */
            file: File;
        };
        ImportList: {
            items: components["schemas"]["Import"][];
        };
        /**
         * @description Of what was `found`, each was `added`, `updated` (edited or `narrowed`), or `unchanged` (already stored).
         *
         *     `skipped` counts the rest, by reason. `timezone` is the zone in which times without one were read.
         *     `warnings` describe what had to be guessed, or was not done. `id` is for `narrow_import` and `forget_import`.
         */
        ImportReport: {
            /** @enum {string} */
            format: "whatsapp" | "telegram" | "slack" | "discord" | "messenger" | "chatgpt" | "claude" | "claude_code" | "mem0" | "n8n" | "csv" | "excel" | "jsonl" | "reticent";
            found: number;
            added: number;
            updated: number;
            unchanged: number;
            skipped: {
                [key: string]: number;
            };
            speakers: {
                [key: string]: number;
            };
            sessions: number;
            first_at: string | null;
            last_at: string | null;
            timezone: string;
            dry_run: boolean;
            warnings?: string[];
            /** @default 0 */
            narrowed?: number;
            id?: string | null;
        };
        IngestInput: {
            /** @description A name to use in place of the file's or the folder's own. */
            name?: string | null;
            /** @description Who may read it: chat, private, team or public. */
            visibility?: ("chat" | "private" | "shared" | "team" | "public") | null;
            /** @description Who may read it beside its owner: {"users": [...], "groups": [...], "staff": true}. */
            audience?: components["schemas"]["Audience"] | null;
            /** @description Tags for all that is stored. */
            tags?: string[] | null;
            /** @description The text encoding, such as cp1250. By default it is detected. */
            encoding?: string | null;
            /** @description Store again what would be left out: forgotten, or all for erased data too. */
            bring_back?: ("forgotten" | "all") | null;
            /** @description A label for its chunks. */
            type?: string | null;
            /** @description Where it came from. */
            source?: string | null;
            /** @description A JSON object for each chunk. */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @description Replace a colleague's document of the same name, or your own for another audience. Default: false. */
            replace?: boolean;
            /** Format: binary */
            file: File;
        };
        /**
         * @description `added` counts the chunks of the documents that are `new` or `changed`, and `embedded` those that needed it.
         *
         *     `failed` has the cause for each file that could not be read. `warnings` describe what else was left out,
         *     guessed or forgotten. `skipped` counts each document's chunks that were left out as forgotten or erased.
         */
        IngestReport: {
            /** @default 0 */
            added?: number;
            /** @default 0 */
            embedded?: number;
            new?: string[];
            changed?: string[];
            unchanged?: string[];
            forgotten?: string[];
            failed?: {
                [key: string]: string;
            };
            warnings?: string[];
            skipped?: {
                [key: string]: number;
            };
        };
        /** @description A memory's latest version. `user` and `chat` are pseudonyms, and `details` has its other free text. */
        Inspected: {
            id: string;
            /** @enum {string} */
            kind: "note" | "message" | "chunk" | "summary";
            type: string | null;
            /** @enum {string} */
            visibility: "chat" | "private" | "shared" | "team" | "public";
            user: string | null;
            agent: string | null;
            project: string | null;
            chat: string | null;
            branch: string | null;
            /** @enum {string} */
            status: "active" | "future" | "ended" | "superseded" | "expired" | "forgotten" | "erased" | "source_gone";
            original_confidence: number;
            confidence: number;
            current_confidence: number;
            decay_rate: number;
            uses: number;
            last_used_at: string | null;
            value: number;
            /** @enum {string} */
            tier: "session" | "temporary" | "standard" | "eternal";
            archived: boolean;
            /** Format: date-time */
            recorded_at: string;
            expires_at: string | null;
            purge_at: string | null;
            versions: number;
            text: string | components["schemas"]["Hidden"];
            details: {
                [key: string]: unknown;
            };
        };
        InspectedVersion: {
            version: number;
            branch: string | null;
            /** @enum {string} */
            visibility: "chat" | "private" | "shared" | "team" | "public";
            /** Format: date-time */
            recorded_at: string;
            /** Format: date-time */
            valid_from: string;
            valid_until: string | null;
            derived_from: string[];
            indexed: boolean;
            vectors: number;
            text: string | components["schemas"]["Hidden"];
            details: {
                [key: string]: unknown;
            };
        };
        /** @description A memory, and its versions from the newest back. */
        Inspection: {
            memory: components["schemas"]["Inspected"];
            versions: components["schemas"]["Page_InspectedVersion_"];
        };
        /** @description A job and its last run. `schedule` is a cron expression in UTC, and `failures` counts consecutive ones. */
        Job: {
            name: string;
            schedule: string;
            started_at?: string | null;
            finished_at?: string | null;
            counts?: {
                [key: string]: number;
            } | null;
            /** @default 0 */
            failures?: number;
            error?: string | null;
        };
        JobList: {
            items: components["schemas"]["Job"][];
        };
        /** @description An API key, or with `login` a database login. `rate_limit` is in calls a minute. */
        Key: {
            id: string;
            name: string;
            rights: ("read" | "write" | "admin" | "debug" | "compliance")[];
            user: string | null;
            agent: string | null;
            project: string | null;
            rate_limit: number | null;
            login: string | null;
            /** Format: date-time */
            created_at: string;
            expires_at: string | null;
            revoked_at: string | null;
        };
        KeyFields: {
            /** @description What it is for. */
            name: string;
            /** @description Some of read, write, admin, debug and compliance; by default read and write. */
            rights?: ("read" | "write" | "admin" | "debug" | "compliance")[] | null;
            /** @description Bind it to this user. */
            user?: string | null;
            /** @description Bind it to this agent. */
            agent?: string | null;
            /** @description Bind it to this project. */
            project?: string | null;
            /** @description When it stops working. */
            expires_at?: string | null;
            /** @description The most calls a minute. */
            rate_limit?: number | null;
        };
        KeyList: {
            items: components["schemas"]["Key"][];
        };
        /** @description A named link to a memory or a URL. `read_at` is when the URL was read. */
        Link: {
            source: string;
            name: string;
            target: string | null;
            url: string | null;
            read_at: string | null;
            /** Format: date-time */
            created_at: string;
        };
        LinkInput: {
            /** @description depends_on, cites, contradicts, or your own. */
            name: string;
            /** @description The id of the memory that it points to. */
            to?: string | null;
            /** @description The URL that it points to. */
            url?: string | null;
            /** @description When the URL was read. */
            read_at?: string | null;
            id: string;
        };
        LinkList: {
            items: components["schemas"]["Link"][];
        };
        ListChangesInput: {
            /** @description Also look in these projects; * is all. */
            projects?: string[] | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | null;
            /**
             * Format: date-time
             * @description Only changes at this time or later.
             */
            since: string;
            /** @description Only changes on this subject. */
            query?: string | null;
            /** @description Keep these kinds: note, message, chunk or summary. */
            kinds?: ("note" | "message" | "chunk" | "summary")[] | null;
            /** @description Continue after an earlier page or event. */
            cursor?: string | null;
            /** @description Only changes before this time. */
            until?: string | null;
            /**
             * @description The size of a page.
             * @default 200
             */
            limit?: number;
        };
        ListDependentsInput: {
            id: string;
            /** @description Also look in these projects; * is all. */
            projects?: string[] | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | null;
            /**
             * @description Follow links of this name.
             * @default depends_on
             */
            name?: string;
        };
        ListDocumentsInput: {
            /** @description Also look in these projects; * is all. */
            projects?: string[] | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | null;
            /** @description What was true at this time. */
            as_of?: string | null;
            /** @description What was believed at this time. */
            known_at?: string | null;
            /** @description Require all of these tags. */
            tags?: string[] | null;
        };
        ListErasuresInput: {
            /** @description Such as requested, approved, executed or purged. */
            status?: ("requested" | "approved" | "rejected" | "executed" | "restored" | "purging" | "purged") | null;
            /** @description Only requests about this user. */
            user?: string | null;
            /**
             * @description The size of a page.
             * @default 50
             */
            limit?: number;
            /** @description Continue after an earlier page. */
            cursor?: string | null;
        };
        ListLinksInput: {
            id: string;
            /** @description Also look in these projects; * is all. */
            projects?: string[] | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | null;
        };
        ListMemoriesInput: {
            /** @description Also look in these projects; * is all. */
            projects?: string[] | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | null;
            /** @description What was true at this time. */
            as_of?: string | null;
            /** @description What was believed at this time. */
            known_at?: string | null;
            /** @description Keep these types. */
            types?: string[] | null;
            /** @description Keep these kinds: note, message, chunk or summary. */
            kinds?: ("note" | "message" | "chunk" | "summary")[] | null;
            /** @description Keep these layers: session, personal, project or ecosystem. */
            layers?: ("session" | "personal" | "project" | "ecosystem")[] | null;
            /** @description Keep these sources. */
            sources?: string[] | null;
            /** @description Keep this session. */
            session?: string | null;
            /** @description Require all of these tags. */
            tags?: string[] | null;
            /** @description A condition on metadata, such as {"floor": {"$gte": 2}}. */
            where?: {
                [key: string]: unknown;
            };
            /** @description Keep what began at this time or later. */
            since?: string | null;
            /** @description Keep what began before this time. */
            until?: string | null;
            /** @description Keep decisions with these statuses. */
            statuses?: ("proposed" | "accepted" | "rejected" | "deprecated")[] | null;
            /** @description Keep this document's chunks. */
            document?: string | null;
            /** @description Keep only what is pinned, or only what is not. */
            pinned?: boolean | null;
            /**
             * @description The size of a page.
             * @default 50
             */
            limit?: number;
            /** @description Continue after an earlier page. */
            cursor?: string | null;
        };
        ListMessagesInput: {
            /** @description The session's name. */
            session?: string | null;
            /**
             * @description The most messages to return.
             * @default 50
             */
            limit?: number;
        };
        ListReadersInput: {
            /** @description From this time on. */
            since?: string | null;
            /** @description Before this time. */
            until?: string | null;
            /**
             * @description The most to return.
             * @default 50
             */
            limit?: number;
            /** @description Only this memory. */
            id?: string | null;
        };
        ListReviewsInput: {
            /**
             * @description Which reviews to list.
             * @default open
             * @enum {string}
             */
            status?: "open" | "approved" | "rejected";
            /**
             * @description The most reviews on a page.
             * @default 50
             */
            limit?: number;
            /** @description The previous page's `next`. */
            cursor?: string | null;
        };
        MakeExportLinkInput: {
            /** @description The subject is this user. */
            user?: string | null;
            /** @description The subject is this agent. */
            agent?: string | null;
            /** @description The subject is this project. */
            project?: string | null;
            /** @description The subject is this chat. */
            chat?: string | null;
            /**
             * @description json, jsonl or csv. Default: "json".
             * @enum {string}
             */
            format?: "json" | "jsonl" | "csv";
            /** @description Add the access history. Default: false. */
            with_access?: boolean;
        };
        /** @description Anything that can be recalled: a note, a message, a chunk of a document, or a summary. */
        Memory: {
            id: string;
            text: string;
            /** @enum {string} */
            kind: "note" | "message" | "chunk" | "summary";
            type: string | null;
            user: string | null;
            agent: string | null;
            project: string | null;
            chat: string | null;
            session: string | null;
            speaker: string | null;
            role: ("user" | "assistant" | "system" | "developer" | "tool") | null;
            /** @enum {string} */
            visibility: "chat" | "private" | "shared" | "team" | "public";
            /** @enum {string} */
            layer: "session" | "personal" | "project" | "ecosystem";
            tags: string[];
            metadata: {
                [key: string]: unknown;
            };
            source: string | null;
            confidence: number;
            key: string | null;
            /** Format: date-time */
            valid_from: string;
            valid_until: string | null;
            /** Format: date-time */
            recorded_at: string;
            expires_at: string | null;
            version: number;
            ref: string | null;
            tool_calls: {
                [key: string]: unknown;
            }[] | null;
            tool_call_id: string | null;
            derived_from: string[];
            document: string | null;
            branch: string | null;
            status: ("proposed" | "accepted" | "rejected" | "deprecated") | "superseded" | null;
            rationale: string | null;
            options: string[] | null;
            current_confidence: number;
            uses: number;
            last_used_at: string | null;
            value: number;
            /** @enum {string} */
            tier: "session" | "temporary" | "standard" | "eternal";
            archived: boolean;
            audience: components["schemas"]["Audience"] | null;
            pinned: boolean;
        };
        MemoryList: {
            items: components["schemas"]["Memory"][];
        };
        /** @description A merge's result. If `merged` is false, nothing was changed: choose a side for each of the `conflicts`. */
        Merge: {
            merged: boolean;
            differences: components["schemas"]["Difference"][];
            conflicts: components["schemas"]["Difference"][];
        };
        MergeBranchInput: {
            /** @description For each conflict's id, the side that stays: "branch" or "main". */
            keep?: {
                [key: string]: "branch" | "main";
            } | null;
            name: string;
        };
        MergeUserInput: {
            /** @description The user who remains. */
            into: string;
            /** @description Only report who would gain access. Default: false. */
            dry_run?: boolean;
            id: string;
        };
        Message: {
            /** @description chat, private, team or public. By default a new memory's is chat in a chat, else private if there is a user, else team. With an audience it is shared. */
            visibility?: ("chat" | "private" | "shared" | "team" | "public") | null;
            /** @description Who may read it beside its owner: {"users": [...], "groups": [...], "staff": true}. */
            audience?: components["schemas"]["Audience"] | null;
            /** @description Its tags. */
            tags?: string[] | null;
            /** @description What was said. */
            content?: string | null;
            /** @description user, assistant, system, developer or tool; by default user. */
            role?: ("user" | "assistant" | "system" | "developer" | "tool") | null;
            /** @description Whose message it is; by default the scope's user's. */
            user?: string | null;
            /** @description The speaker's name, as it should be shown. */
            speaker?: string | null;
            /** @description When it was said; by default now. */
            at?: string | null;
            /** @description Its session, if that is not the batch's. */
            session?: string | null;
            /** @description Your own id for it. A message that is sent again is stored once. */
            ref?: string | null;
            /** @description A JSON object to keep with it. */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @description The tool calls that the assistant made. */
            tool_calls?: {
                [key: string]: unknown;
            }[] | null;
            /** @description The tool call that this message answers. */
            tool_call_id?: string | null;
            /** @description The memories that it was made from. */
            derived_from?: string[] | null;
        };
        MessageList: {
            items: components["schemas"]["Memory"][];
            requests?: components["schemas"]["RequestOutcome"][];
        };
        MostRead: {
            id: string;
            reads: number;
            uses: number;
        };
        /** @description What a merge or a move did, or would do. `gains` counts the memories that each user can newly read. */
        Move: {
            memories: number;
            gains: {
                [key: string]: number;
            };
            dry_run: boolean;
        };
        MoveMemoriesInput: {
            /** @description The project to move them to. */
            to: string;
            /** @description Move only these memories. */
            memories?: string[] | null;
            /** @description Only report who would gain access. Default: false. */
            dry_run?: boolean;
            id: string;
        };
        NarrowImportInput: {
            /** @description Restrict the import's memories to at most this visibility. */
            visibility?: ("chat" | "private" | "shared" | "team" | "public") | null;
            /** @description Restrict them to these of their present readers. */
            audience?: components["schemas"]["Audience"] | null;
            /** @description Tags to add to its memories. */
            tags?: string[] | null;
            id: string;
        };
        NarrowImportResult: {
            memories: number;
        };
        /** @description A key that was just created. Only a hash is stored, so `secret` is shown once. A login's secret is its URL. */
        NewKey: {
            id: string;
            name: string;
            rights: ("read" | "write" | "admin" | "debug" | "compliance")[];
            user: string | null;
            agent: string | null;
            project: string | null;
            rate_limit: number | null;
            login: string | null;
            /** Format: date-time */
            created_at: string;
            expires_at: string | null;
            revoked_at: string | null;
            secret: string;
        };
        Note: {
            /** @description chat, private, team or public. By default a new memory's is chat in a chat, else private if there is a user, else team. With an audience it is shared. */
            visibility?: ("chat" | "private" | "shared" | "team" | "public") | null;
            /** @description Who may read it beside its owner: {"users": [...], "groups": [...], "staff": true}. */
            audience?: components["schemas"]["Audience"] | null;
            /** @description Its tags. */
            tags?: string[] | null;
            /** @description When it became true; by default now. */
            valid_from?: string | null;
            /** @description A JSON object to keep with it. */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @description A decision's status: proposed, accepted, rejected or deprecated. */
            status?: ("proposed" | "accepted" | "rejected" | "deprecated") | null;
            /** @description Why it was decided. */
            rationale?: string | null;
            /** @description The options that were considered. */
            options?: string[] | null;
            /** @description Put it in every prompt whose room may hear it. */
            pinned?: boolean | null;
            /** @description The text to remember. */
            text: string;
            /** @description A free label, such as decision or preference. */
            type?: string | null;
            /** @description Where it came from. */
            source?: string | null;
            /** @description From 0 to 1; by default 0.95. */
            confidence?: number | null;
            /** @description When it stops being true. */
            valid_until?: string | null;
            /** @description When to drop it. */
            expires_at?: string | null;
            /** @description The memories that it was made from. */
            derived_from?: string[] | null;
            /** @description A note supersedes the earlier one with the same key. */
            key?: string | null;
            /** @description The memories that this one ends. */
            supersedes?: string[] | string | null;
        };
        /** @description Part of a listing. `next` is the cursor for the rest, and None at the end. */
        Page_AccessEntry_: {
            items: components["schemas"]["AccessEntry"][];
            next: string | null;
        };
        /** @description Part of a listing. `next` is the cursor for the rest, and None at the end. */
        Page_ComplianceEntry_: {
            items: components["schemas"]["ComplianceEntry"][];
            next: string | null;
        };
        /** @description Part of a listing. `next` is the cursor for the rest, and None at the end. */
        Page_Erasure_: {
            items: components["schemas"]["Erasure"][];
            next: string | null;
        };
        /** @description Part of a listing. `next` is the cursor for the rest, and None at the end. */
        Page_Event_: {
            items: components["schemas"]["Event"][];
            next: string | null;
        };
        /** @description Part of a listing. `next` is the cursor for the rest, and None at the end. */
        Page_InspectedVersion_: {
            items: components["schemas"]["InspectedVersion"][];
            next: string | null;
        };
        /** @description Part of a listing. `next` is the cursor for the rest, and None at the end. */
        Page_Inspected_: {
            items: components["schemas"]["Inspected"][];
            next: string | null;
        };
        /** @description Part of a listing. `next` is the cursor for the rest, and None at the end. */
        Page_Memory_: {
            items: components["schemas"]["Memory"][];
            next: string | null;
        };
        /** @description Part of a listing. `next` is the cursor for the rest, and None at the end. */
        Page_Review_: {
            items: components["schemas"]["Review"][];
            next: string | null;
        };
        PinTemplateInput: {
            /** @description The version to use. Without one, the latest is used again. */
            version?: number | null;
            name: string;
        };
        PlaceHoldInput: {
            /** @description The subject is this user. */
            user?: string | null;
            /** @description The subject is this agent. */
            agent?: string | null;
            /** @description The subject is this project. */
            project?: string | null;
            /** @description The subject is this chat. */
            chat?: string | null;
            /** @description The subject is what is shared with this group. */
            group?: string | null;
            /** @description Why the hold is placed, such as a case number. */
            reason: string;
        };
        PrepareTurnInput: {
            /** @description The conversation so far, as OpenAI's chat messages. */
            messages: components["schemas"]["ChatMessage"][];
            /** @description The session to store the new messages in. Default: "default". */
            session?: string;
            /** @description Whether to store the new messages. Default: true. */
            store?: boolean;
            /**
             * @description How many memories to take, and from which layers. Default: "default".
             * @enum {string}
             */
            preset?: "default" | "brief" | "compact" | "planning";
            /** @description The template's name. Default: "default". */
            template?: string;
            /** @description When it was said; by default now. A turn from before its user's or its chat's erasure is refused. */
            at?: string | null;
            /** @description Your own id for it. A turn that is sent again is stored once. */
            ref?: string | null;
        };
        /**
         * @description `messages` are those that were sent, in order, after a new system message if they began with none.
         *
         *     `reply` is null if the answer must not be stored. Withhold from the model any earlier tool call or result that
         *     you did not send, if it holds one of `forgotten_words`.
         */
        PreparedTurn: {
            messages: {
                [key: string]: unknown;
            }[];
            reply: components["schemas"]["ReplyFields"] | null;
            requests: components["schemas"]["RequestOutcome"][];
            /** @enum {unknown} */
            degraded: false | "no_reranker" | "local" | "language" | "keywords" | "stale" | "instructions";
            skipped: ("policy" | "memory_off") | null;
            forgotten_words: string[];
        };
        PreviewErasureInput: {
            /** @description The subject is this user. */
            user?: string | null;
            /** @description The subject is this agent. */
            agent?: string | null;
            /** @description The subject is this project. */
            project?: string | null;
            /** @description The subject is this chat. */
            chat?: string | null;
            /** @description Only memories of these types. */
            types?: string[] | null;
            /** @description Only memories older than this. */
            older_than_days?: number | null;
            /** @description Only memories with less confidence. */
            confidence_below?: number | null;
            /** @description Other names of the subject, such as a nickname, to find mentions by. */
            other_names?: string[] | null;
        };
        /** @description In USD for a million tokens. */
        Price: {
            model: string;
            input: number;
            output: number;
        };
        PriceList: {
            items: components["schemas"]["Price"][];
        };
        /** @description What is currently true of the asker, as far as the room may hear it. `user` is None for a scope without one. */
        Profile: {
            user: string | null;
            facts: components["schemas"]["ProfileEntry"][];
            preferences: components["schemas"]["ProfileEntry"][];
            instructions: components["schemas"]["ProfileEntry"][];
        };
        /** @description One thing that a user said about themselves, in their words. `sources` are memory ids, the latest first. */
        ProfileEntry: {
            id: string;
            /** @enum {string} */
            facet: "allergy" | "instruction" | "diet" | "health" | "name" | "home" | "work" | "people" | "preference";
            text: string;
            /** Format: date-time */
            at: string;
            sources: string[];
        };
        Project: {
            id: string;
            name: string | null;
            retention_tier: ("auto" | "session" | "temporary" | "standard" | "eternal") | null;
            members: string[];
            warnings?: string[];
        };
        ProjectFields: {
            /** @description A name to show. */
            name?: string | null;
            /** @description Its members. */
            members?: string[] | null;
            /** @description auto, or one of session, temporary, standard and eternal. */
            retention_tier?: ("auto" | "session" | "temporary" | "standard" | "eternal") | null;
            /** @description Agree that new retention expires memories at once. Default: false. */
            confirm?: boolean;
        };
        ProjectList: {
            items: components["schemas"]["Project"][];
        };
        PutAgentInput: {
            /** @description The name to show. */
            display_name?: string | null;
            /** @description The name by which people address it. */
            call_name?: string | null;
            /** @description What it is there for. */
            role?: string | null;
            /** @description Its subjects. */
            expertise?: string[] | null;
            /** @description Its instructions. */
            system_prompt?: string | null;
            /** @description Its language model. */
            model?: string | null;
            /** @description Its models' price class: premium, standard (the default), budget or ultra_budget. */
            model_tier?: ("premium" | "standard" | "budget" | "ultra_budget") | null;
            /** @description Whether it stores and recalls. */
            memory?: boolean | null;
            /** @description Whether ask, the proxy and the bots carry out requests such as "forget that". */
            follow_requests?: boolean | null;
            /** @description The most memories that it may have. */
            quota?: number | null;
            /** @description How long its memories are kept. */
            retention_days?: number | null;
            /** @description Expire memories that decay below this. */
            confidence_floor?: number | null;
            /** @description auto, or one of session, temporary, standard and eternal. */
            retention_tier?: ("auto" | "session" | "temporary" | "standard" | "eternal") | null;
            /** @description GDPR, CCPA or HIPAA, for the audit report. */
            framework?: ("GDPR" | "CCPA" | "HIPAA") | null;
            /** @description Where its data is kept, for the audit report. */
            data_region?: string | null;
            /** @description Agree that new retention expires memories at once. Default: false. */
            confirm?: boolean;
            id: string;
        };
        PutChatInput: {
            /** @description Its participants. */
            participants?: string[] | null;
            /** @description The project that it belongs to. */
            project?: string | null;
            /** @description What it is for. */
            purpose?: string | null;
            /** @description Whether someone unknown may be listening. */
            strangers?: boolean | null;
            /** @description from_join (the default) hides earlier memories from newcomers, and shared shows them. */
            history?: ("from_join" | "shared") | null;
            /** @description The zone of its days. By default, that of whoever asks. */
            timezone?: string | null;
            id: string;
        };
        PutGroupInput: {
            /** @description A name to show. */
            name?: string | null;
            /** @description Its members. */
            members?: string[] | null;
            id: string;
        };
        PutPriceInput: {
            /** @description USD for a million tokens that the model reads. */
            input: number;
            /** @description USD for a million tokens that it writes. Default: 0. */
            output?: number;
            model: string;
        };
        PutProjectInput: {
            /** @description A name to show. */
            name?: string | null;
            /** @description Its members. */
            members?: string[] | null;
            /** @description auto, or one of session, temporary, standard and eternal. */
            retention_tier?: ("auto" | "session" | "temporary" | "standard" | "eternal") | null;
            /** @description Agree that new retention expires memories at once. Default: false. */
            confirm?: boolean;
            id: string;
        };
        PutTagInput: {
            /** @description Whether reading its memories needs a clearance. */
            restricted?: boolean | null;
            /** @description Return its memories only in these areas. */
            areas?: string[] | null;
            id: string;
        };
        PutTemplateInput: {
            /** @description The instructions, as a Jinja template. */
            text: string;
            name: string;
        };
        PutUserInput: {
            /** @description client (the default), employee or admin. */
            role?: ("client" | "employee" | "admin") | null;
            /** @description The restricted tags that they may read. */
            clearances?: string[] | null;
            /** @description What they are working towards. */
            goal?: string | null;
            /** @description Their other names, such as telegram:123. */
            aliases?: string[] | null;
            /** @description Limit them to some of private, group and named areas. */
            contexts?: string[] | null;
            /** @description The zone of their days, such as Europe/Lisbon. */
            timezone?: string | null;
            id: string;
        };
        RateInput: {
            /** @description From 1 to 5. */
            stars: number;
            id: string;
        };
        ReadComplianceLogInput: {
            /** @description From this time on. */
            since?: string | null;
            /** @description Before this time. */
            until?: string | null;
            /**
             * @description The most to return.
             * @default 50
             */
            limit?: number;
            /** @description Such as erasure.approve, or a group such as erasure. */
            action?: string | null;
            /** @description Rows about or by this user, by id or pseudonym. */
            user?: string | null;
            /** @description Continue after an earlier page. */
            cursor?: string | null;
        };
        ReadDocumentInput: {
            name: string;
            /** @description Also look in these projects; * is all. */
            projects?: string[] | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | null;
            /** @description What was true at this time. */
            as_of?: string | null;
            /** @description What was believed at this time. */
            known_at?: string | null;
        };
        ReadLogInput: {
            /** @description From this time on. */
            since?: string | null;
            /** @description Before this time. */
            until?: string | null;
            /**
             * @description The most to return.
             * @default 50
             */
            limit?: number;
            /** @description Calls of this user, by id or pseudonym. */
            user?: string | null;
            /** @description Calls of others who viewed the dashboard as this user. */
            viewed_as?: string | null;
            /** @description Calls with this agent. */
            agent?: string | null;
            /** @description Calls in this project. */
            project?: string | null;
            /** @description Calls in this chat, by id or pseudonym. */
            chat?: string | null;
            /** @description Calls that touched this memory. */
            memory?: string | null;
            /** @description Such as recall or users.put. */
            operation?: string | null;
            /** @description ok, skipped, or an error such as Forbidden. */
            outcome?: string | null;
            /** @description Calls of this request. */
            request_id?: string | null;
            /** @description Calls of this workflow. */
            workflow?: string | null;
            /** @description Continue after an earlier page. */
            cursor?: string | null;
        };
        /**
         * @description A read of a user's memories by someone else. `credential` is "database", "token" or the id of the reader's key.
         *
         *     `user` is None for a service, for someone since erased, and for a key's holder who exported the memories or
         *     viewed the dashboard as the user `viewed_as`.
         */
        Reading: {
            /** Format: date-time */
            at: string;
            operation: string;
            user: string | null;
            agent: string | null;
            memory_ids: string[];
            credential?: string | null;
            key_name?: string | null;
            source?: string | null;
            viewed_as?: string | null;
        };
        ReadingList: {
            items: components["schemas"]["Reading"][];
        };
        /** @description With `inherited`, the reason applies to a memory that this one was derived from. `at` is the date in question. */
        Reason: {
            /** @enum {string} */
            kind: "scope" | "status" | "rule" | "date" | "filter" | "policy" | "index" | "rank";
            clause: string;
            sentence: string;
            participant?: string | null;
            /** @default false */
            inherited?: boolean;
            at?: string | null;
        };
        RecallInput: {
            /** @description Also look in these projects; * is all. */
            projects?: string[] | "*" | null;
            /** @description Also look in these chats; * is all. */
            chats?: string[] | "*" | null;
            /** @description What was true at this time. */
            as_of?: string | null;
            /** @description What was believed at this time. */
            known_at?: string | null;
            /** @description Keep these types. */
            types?: string[] | null;
            /** @description Keep these kinds: note, message, chunk or summary. */
            kinds?: ("note" | "message" | "chunk" | "summary")[] | null;
            /** @description Keep these layers: session, personal, project or ecosystem. */
            layers?: ("session" | "personal" | "project" | "ecosystem")[] | null;
            /** @description Keep these sources. */
            sources?: string[] | null;
            /** @description Keep this session. */
            session?: string | null;
            /** @description Require all of these tags. */
            tags?: string[] | null;
            /** @description A condition on metadata, such as {"floor": {"$gte": 2}}. */
            where?: {
                [key: string]: unknown;
            } | null;
            /** @description Keep what began at this time or later. */
            since?: string | null;
            /** @description Keep what began before this time. */
            until?: string | null;
            /** @description Keep decisions with these statuses. */
            statuses?: ("proposed" | "accepted" | "rejected" | "deprecated")[] | null;
            /** @description Keep this document's chunks. */
            document?: string | null;
            /** @description Keep only what is pinned, or only what is not. */
            pinned?: boolean | null;
            /** @description Leave out hits that score less, from 0 to 1. */
            min_score?: number | null;
            /** @description The time from which "last week" is counted. Its zone wins, unless UTC. */
            now?: string | null;
            /** @description How much to favour newer memories, from 0 to 1. Default: 0. */
            recency?: number;
            /** @description A policy: default, budget-constrained, quality-focused, or a task. */
            policy?: string | null;
            /** @description The task at hand. A known one keeps its types. */
            task?: string | null;
            /** @description Where the request comes from, for the policy and the log. */
            source?: string | null;
            /** @description What the policy may spend, in USD. */
            budget?: number | null;
            /** @description Any text, or an embedding. */
            query: string | number[];
            /** @description The most hits to return. Default: 10. */
            limit?: number;
            /** @description Count the hits as used. Default: false. */
            use?: boolean;
            /** @description Show each signal's part in a hit's score. Default: false. */
            explain?: boolean;
            /** @description Add this many messages on each side of a hit. Default: 0. */
            neighbours?: number;
        };
        Recalled: {
            hits: components["schemas"]["Hit"][];
            /** @enum {unknown} */
            degraded: false | "no_reranker" | "local" | "language" | "keywords" | "stale" | "instructions";
            skipped?: ("policy" | "memory_off") | null;
            /** @default false */
            cached?: boolean;
        };
        /**
         * @description The proof of a purge: the subject's rows `found` in each table, and those `remaining` in a check afterwards.
         *
         *     `log_head` identifies the purge's row in the compliance log, for `audit.verify`. `kept` counts the memories that
         *     the subject wrote after the execution; if there are any, the subject stays in the directory. `mentions` counts other
         *     people's memories that named the subject at the purge, and `mentions_remaining` those that are still stored.
         */
        Receipt: {
            erasure: string;
            /** @enum {string} */
            subject_kind: "user" | "agent" | "project" | "chat";
            pseudonym: string;
            framework: ("GDPR" | "CCPA" | "HIPAA") | null;
            /** Format: date-time */
            requested_at: string;
            /** Format: date-time */
            purged_at: string;
            memories: number;
            derived: number;
            found: {
                [key: string]: number;
            };
            remaining: {
                [key: string]: number;
            };
            complete: boolean;
            log_head: string;
            revisions: number;
            kept: number;
            mentions: number;
            mentions_remaining: number;
        };
        RedactionFields: {
            /** @description The kinds that are redacted before text is stored. */
            kinds: ("secret" | "email" | "iban" | "card" | "ssn" | "phone" | "name")[];
        };
        RejectErasureInput: {
            id: string;
        };
        RejectInput: {
            id: string;
        };
        ReleaseHoldInput: {
            id: string;
        };
        RememberInput: {
            /** @description chat, private, team or public. By default a new memory's is chat in a chat, else private if there is a user, else team. With an audience it is shared. */
            visibility?: ("chat" | "private" | "shared" | "team" | "public") | null;
            /** @description Who may read it beside its owner: {"users": [...], "groups": [...], "staff": true}. */
            audience?: components["schemas"]["Audience"] | null;
            /** @description Its tags. */
            tags?: string[] | null;
            /** @description When it became true; by default now. */
            valid_from?: string | null;
            /** @description A JSON object to keep with it. */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @description A decision's status: proposed, accepted, rejected or deprecated. */
            status?: ("proposed" | "accepted" | "rejected" | "deprecated") | null;
            /** @description Why it was decided. */
            rationale?: string | null;
            /** @description The options that were considered. */
            options?: string[] | null;
            /** @description Put it in every prompt whose room may hear it. */
            pinned?: boolean | null;
            /** @description The text to remember. */
            text: string;
            /** @description A free label, such as decision or preference. */
            type?: string | null;
            /** @description Where it came from. */
            source?: string | null;
            /** @description From 0 to 1; by default 0.95. */
            confidence?: number | null;
            /** @description When it stops being true. */
            valid_until?: string | null;
            /** @description When to drop it. */
            expires_at?: string | null;
            /** @description The memories that it was made from. */
            derived_from?: string[] | null;
            /** @description A note supersedes the earlier one with the same key. */
            key?: string | null;
            /** @description The memories that this one ends. */
            supersedes?: string[] | string | null;
        };
        RememberManyInput: {
            /** @description Notes, or just their texts. */
            notes: components["schemas"]["Note"][];
        };
        RemoveAliasInput: {
            id: string;
            alias: string;
        };
        RemoveClearanceInput: {
            id: string;
            tag: string;
        };
        RemoveGroupMemberInput: {
            id: string;
            user: string;
        };
        RemoveMemberInput: {
            id: string;
            user: string;
        };
        RemoveParticipantInput: {
            id: string;
            user: string;
        };
        RemovePriceInput: {
            model: string;
        };
        RepairInput: {
            /** @description How many texts to embed again, to check their vectors. Default: 200. */
            sample?: number;
            /** @description Embed all of them again. Default: false. */
            full?: boolean;
            /** @description Report what would be repaired, and change nothing. Default: false. */
            dry_run?: boolean;
        };
        /** @description Add the model's answer as `content`, and store it as a message in the same scope. */
        ReplyFields: {
            /** @constant */
            role: "assistant";
            session: string;
            speaker: string | null;
            derived_from: string[];
            visibility: "private" | null;
        };
        RequestErasureInput: {
            /** @description The subject is this user. */
            user?: string | null;
            /** @description The subject is this agent. */
            agent?: string | null;
            /** @description The subject is this project. */
            project?: string | null;
            /** @description The subject is this chat. */
            chat?: string | null;
            /** @description Only memories of these types. */
            types?: string[] | null;
            /** @description Only memories older than this. */
            older_than_days?: number | null;
            /** @description Only memories with less confidence. */
            confidence_below?: number | null;
            /** @description Other names of the subject, such as a nickname, to find mentions by. */
            other_names?: string[] | null;
            /** @description Why the data is to be erased. The purge removes this text. */
            reason: string;
            /** @description Such as 'GDPR Art. 17'. */
            legal_basis: string;
            /** @description GDPR, CCPA or HIPAA. */
            framework?: ("GDPR" | "CCPA" | "HIPAA") | null;
        };
        /** @description `summary` is for the person who asked, and has none of their words. Only with `done` has anything changed. */
        RequestOutcome: {
            /** @enum {string} */
            kind: "forget" | "confide" | "remember" | "instruct" | "withdraw" | "undo" | "show_profile" | "share" | "confirm";
            /** @enum {string} */
            status: "done" | "scheduled" | "nothing" | "unclear" | "needs_confirmation" | "refused";
            summary: string;
            memories?: string[];
            message?: string | null;
            restore_id?: string | null;
            profile?: components["schemas"]["Profile"] | null;
            /** @default false */
            is_repeat?: boolean;
        };
        RestoreDocumentInput: {
            name: string;
        };
        RestoreErasureInput: {
            id: string;
        };
        RestoreImportInput: {
            id: string;
        };
        RestoreImportResult: {
            memories: number;
        };
        RestoreInput: {
            id: string;
        };
        RevertInput: {
            /** @description Go back to this version. */
            version?: number | null;
            id: string;
        };
        /** @description Something that consolidation did or noticed. The first memory is the one that a merge kept. */
        Review: {
            id: string;
            /** @enum {string} */
            kind: "merge" | "lookalike" | "contradiction" | "pattern";
            /** @enum {string} */
            status: "open" | "approved" | "rejected";
            /** Format: date-time */
            created_at: string;
            opinion: ("contradictory" | "compatible") | null;
            memories: components["schemas"]["Memory"][];
        };
        ReviseInput: {
            /** @description chat, private, team or public. By default a new memory's is chat in a chat, else private if there is a user, else team. With an audience it is shared. */
            visibility?: ("chat" | "private" | "shared" | "team" | "public") | null;
            /** @description Who may read it beside its owner: {"users": [...], "groups": [...], "staff": true}. */
            audience?: components["schemas"]["Audience"] | null;
            /** @description Its tags. */
            tags?: string[] | null;
            /** @description When it became true; by default now. */
            valid_from?: string | null;
            /** @description A JSON object to keep with it. */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** @description A decision's status: proposed, accepted, rejected or deprecated. */
            status?: ("proposed" | "accepted" | "rejected" | "deprecated") | null;
            /** @description Why it was decided. */
            rationale?: string | null;
            /** @description The options that were considered. */
            options?: string[] | null;
            /** @description Put it in every prompt whose room may hear it. */
            pinned?: boolean | null;
            /** @description The new text. */
            text?: string | null;
            /** @description Free it from the memories that it was derived from. Default: false. */
            detach?: boolean;
            /** @description Refuse unless it is at this version. */
            expected_version?: number | null;
            id: string;
        };
        RevokeKeyInput: {
            id: string;
        };
        RevokeTokensInput: {
            id: string;
        };
        RollBackTemplateInput: {
            name: string;
        };
        RunJobsInput: {
            /** @description The job to run. By default, all but the monthly ones that are not due. */
            name?: string | null;
            /** @description Count what would be done, and change nothing. Default: false. */
            dry_run?: boolean;
        };
        ScopeFields: {
            user?: string | null;
            agent?: string | null;
            project?: string | null;
            chat?: string | null;
            area?: string | null;
            branch?: string | null;
            workflow?: string | null;
            feature?: string | null;
            request_id?: string | null;
            trace_id?: string | null;
            /** @description Read and write as staff. A call with no user and no chat must set it. */
            service?: boolean | null;
        };
        SetRedactionInput: {
            /** @description The kinds that are redacted before text is stored. */
            kinds: ("secret" | "email" | "iban" | "card" | "ssn" | "phone" | "name")[];
        };
        SetSessionTtlInput: {
            /** @description In seconds. Null removes the limit. */
            ttl: number | null;
            session: string;
        };
        SetSessionTtlResult: {
            memories: number;
        };
        SignedLink: {
            url: string;
            path: string;
            /** Format: date-time */
            expires_at: string;
        };
        /** @description `agents` and `workflows` are the busiest, and `more_agents` and `more_workflows` count the rest. */
        Stats: {
            /** Format: date-time */
            since: string;
            until: string | null;
            memories: number;
            kinds: {
                [key: string]: number;
            };
            statuses: {
                [key: string]: number;
            };
            storage: components["schemas"]["Storage"];
            tables: components["schemas"]["TableHealth"][];
            total: components["schemas"]["Activity"];
            agents: components["schemas"]["Activity"][];
            workflows: components["schemas"]["Activity"][];
            more_agents: number;
            more_workflows: number;
        };
        /** @description The versions that are stored, and how much of them the index holds. */
        Storage: {
            versions: number;
            text_bytes: number;
            model: string | null;
            dimensions: number | null;
            vectors: number;
            vector_bytes: number;
            searchable: number;
            unindexed: number;
            waiting_for_vectors: number;
        };
        /** @description A table, which all tenants share. The rows are PostgreSQL's estimates. */
        TableHealth: {
            name: string;
            rows: number;
            dead_rows: number;
            table_bytes: number;
            index_bytes: number;
            invalid_indexes: number;
            vacuumed_at: string | null;
        };
        Tag: {
            id: string;
            restricted: boolean;
            areas: string[] | null;
        };
        TagFields: {
            /** @description Whether reading its memories needs a clearance. */
            restricted?: boolean | null;
            /** @description Return its memories only in these areas. */
            areas?: string[] | null;
        };
        TagList: {
            items: components["schemas"]["Tag"][];
        };
        /** @description A version of a template. Version 0 comes with Reticent. */
        Template: {
            name: string;
            version: number;
            text: string;
            created_at: string | null;
            in_use: boolean;
            pinned: boolean;
        };
        TemplateHistoryInput: {
            name: string;
        };
        TemplateList: {
            items: components["schemas"]["Template"][];
        };
        UnlinkInput: {
            id: string;
            /** @description depends_on, cites, contradicts, or your own. */
            name: string;
            /** @description The id of the memory that it points to. */
            to?: string | null;
            /** @description The URL that it points to. */
            url?: string | null;
            /** @description When the URL was read. */
            read_at?: string | null;
        };
        User: {
            id: string;
            /** @enum {string} */
            role: "client" | "employee" | "admin";
            clearances: string[];
            goal: string | null;
            aliases: string[];
            contexts: string[] | null;
            timezone?: string | null;
        };
        UserFields: {
            /** @description client (the default), employee or admin. */
            role?: ("client" | "employee" | "admin") | null;
            /** @description The restricted tags that they may read. */
            clearances?: string[] | null;
            /** @description What they are working towards. */
            goal?: string | null;
            /** @description Their other names, such as telegram:123. */
            aliases?: string[] | null;
            /** @description Limit them to some of private, group and named areas. */
            contexts?: string[] | null;
            /** @description The zone of their days, such as Europe/Lisbon. */
            timezone?: string | null;
        };
        UserList: {
            items: components["schemas"]["User"][];
        };
        /** @description `head` is the last row's number and hash. Store it elsewhere: the database's owner could rewrite the log. */
        Verification: {
            ok: boolean;
            rows: number;
            head: string;
            problems: string[];
        };
        VerifyLogInput: {
            /** @description A head from an earlier check, which the chain must still contain. */
            head?: string | null;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type AccessEntry = components["schemas"]["AccessEntry"];
export type AccessReport = components["schemas"]["AccessReport"];
export type Activity = components["schemas"]["Activity"];
export type AddAliasInput = components["schemas"]["AddAliasInput"];
export type AddClearanceInput = components["schemas"]["AddClearanceInput"];
export type AddGroupMemberInput = components["schemas"]["AddGroupMemberInput"];
export type AddMemberInput = components["schemas"]["AddMemberInput"];
export type AddMessagesInput = components["schemas"]["AddMessagesInput"];
export type AddParticipantInput = components["schemas"]["AddParticipantInput"];
export type Agent = components["schemas"]["Agent"];
export type AgentFields = components["schemas"]["AgentFields"];
export type AgentList = components["schemas"]["AgentList"];
export type AgentStatus = components["schemas"]["AgentStatus"];
export type Answer = components["schemas"]["Answer"];
export type Applied = components["schemas"]["Applied"];
export type AppliedList = components["schemas"]["AppliedList"];
export type ApplyInput = components["schemas"]["ApplyInput"];
export type ApproveErasureInput = components["schemas"]["ApproveErasureInput"];
export type ApproveInput = components["schemas"]["ApproveInput"];
export type ApproveResult = components["schemas"]["ApproveResult"];
export type AskInput = components["schemas"]["AskInput"];
export type Audience = components["schemas"]["Audience"];
export type AuditReport = components["schemas"]["AuditReport"];
export type AuditReportInput = components["schemas"]["AuditReportInput"];
export type Branch = components["schemas"]["Branch"];
export type BranchList = components["schemas"]["BranchList"];
export type Chat = components["schemas"]["Chat"];
export type ChatFields = components["schemas"]["ChatFields"];
export type ChatList = components["schemas"]["ChatList"];
export type ChatMessage = components["schemas"]["ChatMessage"];
export type Check = components["schemas"]["Check"];
export type CheckList = components["schemas"]["CheckList"];
export type Cohort = components["schemas"]["Cohort"];
export type CohortList = components["schemas"]["CohortList"];
export type CompareBranchInput = components["schemas"]["CompareBranchInput"];
export type ComplianceEntry = components["schemas"]["ComplianceEntry"];
export type Context = components["schemas"]["Context"];
export type ContextInput = components["schemas"]["ContextInput"];
export type CorrectProfileInput = components["schemas"]["CorrectProfileInput"];
export type Cost = components["schemas"]["Cost"];
export type CostList = components["schemas"]["CostList"];
export type CostsInput = components["schemas"]["CostsInput"];
export type CreateBranchInput = components["schemas"]["CreateBranchInput"];
export type CreateKeyInput = components["schemas"]["CreateKeyInput"];
export type CreateLoginInput = components["schemas"]["CreateLoginInput"];
export type Cut = components["schemas"]["Cut"];
export type DebugAccessLogInput = components["schemas"]["DebugAccessLogInput"];
export type DebugDecayInput = components["schemas"]["DebugDecayInput"];
export type DebugDriftInput = components["schemas"]["DebugDriftInput"];
export type DebugInspectInput = components["schemas"]["DebugInspectInput"];
export type DebugListInput = components["schemas"]["DebugListInput"];
export type DebugStatsInput = components["schemas"]["DebugStatsInput"];
export type DebugWhyInput = components["schemas"]["DebugWhyInput"];
export type Difference = components["schemas"]["Difference"];
export type DifferenceList = components["schemas"]["DifferenceList"];
export type Document = components["schemas"]["Document"];
export type DocumentList = components["schemas"]["DocumentList"];
export type DownloadExportInput = components["schemas"]["DownloadExportInput"];
export type Drift = components["schemas"]["Drift"];
export type DropBranchInput = components["schemas"]["DropBranchInput"];
export type EraseMentionsInput = components["schemas"]["EraseMentionsInput"];
export type Erasure = components["schemas"]["Erasure"];
export type ErasurePreview = components["schemas"]["ErasurePreview"];
export type ErasureReceiptInput = components["schemas"]["ErasureReceiptInput"];
export type Event = components["schemas"]["Event"];
export type ExecuteErasureInput = components["schemas"]["ExecuteErasureInput"];
export type Explanation = components["schemas"]["Explanation"];
export type ExtractInput = components["schemas"]["ExtractInput"];
export type Fact = components["schemas"]["Fact"];
export type FactList = components["schemas"]["FactList"];
export type Finding = components["schemas"]["Finding"];
export type FollowInput = components["schemas"]["FollowInput"];
export type FollowRequestInput = components["schemas"]["FollowRequestInput"];
export type ForgetAboutInput = components["schemas"]["ForgetAboutInput"];
export type ForgetAboutReport = components["schemas"]["ForgetAboutReport"];
export type ForgetDocumentInput = components["schemas"]["ForgetDocumentInput"];
export type ForgetImportInput = components["schemas"]["ForgetImportInput"];
export type ForgetImportResult = components["schemas"]["ForgetImportResult"];
export type ForgetInput = components["schemas"]["ForgetInput"];
export type ForgetReport = components["schemas"]["ForgetReport"];
export type GetAgentInput = components["schemas"]["GetAgentInput"];
export type GetChatInput = components["schemas"]["GetChatInput"];
export type GetErasureInput = components["schemas"]["GetErasureInput"];
export type GetGroupInput = components["schemas"]["GetGroupInput"];
export type GetMemoryInput = components["schemas"]["GetMemoryInput"];
export type GetProfileInput = components["schemas"]["GetProfileInput"];
export type GetProjectInput = components["schemas"]["GetProjectInput"];
export type GetTagInput = components["schemas"]["GetTagInput"];
export type GetTemplateInput = components["schemas"]["GetTemplateInput"];
export type GetUserInput = components["schemas"]["GetUserInput"];
export type Group = components["schemas"]["Group"];
export type GroupFields = components["schemas"]["GroupFields"];
export type GroupList = components["schemas"]["GroupList"];
export type Hidden = components["schemas"]["Hidden"];
export type HistoryInput = components["schemas"]["HistoryInput"];
export type Hit = components["schemas"]["Hit"];
export type Hold = components["schemas"]["Hold"];
export type HoldList = components["schemas"]["HoldList"];
export type IdentifyInput = components["schemas"]["IdentifyInput"];
export type IdentifyResult = components["schemas"]["IdentifyResult"];
export type Import = components["schemas"]["Import"];
export type ImportFileInput = components["schemas"]["ImportFileInput"];
export type ImportList = components["schemas"]["ImportList"];
export type ImportReport = components["schemas"]["ImportReport"];
export type IngestInput = components["schemas"]["IngestInput"];
export type IngestReport = components["schemas"]["IngestReport"];
export type Inspected = components["schemas"]["Inspected"];
export type InspectedVersion = components["schemas"]["InspectedVersion"];
export type Inspection = components["schemas"]["Inspection"];
export type Job = components["schemas"]["Job"];
export type JobList = components["schemas"]["JobList"];
export type Key = components["schemas"]["Key"];
export type KeyFields = components["schemas"]["KeyFields"];
export type KeyList = components["schemas"]["KeyList"];
export type Link = components["schemas"]["Link"];
export type LinkInput = components["schemas"]["LinkInput"];
export type LinkList = components["schemas"]["LinkList"];
export type ListChangesInput = components["schemas"]["ListChangesInput"];
export type ListDependentsInput = components["schemas"]["ListDependentsInput"];
export type ListDocumentsInput = components["schemas"]["ListDocumentsInput"];
export type ListErasuresInput = components["schemas"]["ListErasuresInput"];
export type ListLinksInput = components["schemas"]["ListLinksInput"];
export type ListMemoriesInput = components["schemas"]["ListMemoriesInput"];
export type ListMessagesInput = components["schemas"]["ListMessagesInput"];
export type ListReadersInput = components["schemas"]["ListReadersInput"];
export type ListReviewsInput = components["schemas"]["ListReviewsInput"];
export type MakeExportLinkInput = components["schemas"]["MakeExportLinkInput"];
export type Memory = components["schemas"]["Memory"];
export type MemoryList = components["schemas"]["MemoryList"];
export type Merge = components["schemas"]["Merge"];
export type MergeBranchInput = components["schemas"]["MergeBranchInput"];
export type MergeUserInput = components["schemas"]["MergeUserInput"];
export type Message = components["schemas"]["Message"];
export type MessageList = components["schemas"]["MessageList"];
export type MostRead = components["schemas"]["MostRead"];
export type Move = components["schemas"]["Move"];
export type MoveMemoriesInput = components["schemas"]["MoveMemoriesInput"];
export type NarrowImportInput = components["schemas"]["NarrowImportInput"];
export type NarrowImportResult = components["schemas"]["NarrowImportResult"];
export type NewKey = components["schemas"]["NewKey"];
export type Note = components["schemas"]["Note"];
export type PageAccessEntry = components["schemas"]["Page_AccessEntry_"];
export type PageComplianceEntry = components["schemas"]["Page_ComplianceEntry_"];
export type PageErasure = components["schemas"]["Page_Erasure_"];
export type PageEvent = components["schemas"]["Page_Event_"];
export type PageInspectedVersion = components["schemas"]["Page_InspectedVersion_"];
export type PageInspected = components["schemas"]["Page_Inspected_"];
export type PageMemory = components["schemas"]["Page_Memory_"];
export type PageReview = components["schemas"]["Page_Review_"];
export type PinTemplateInput = components["schemas"]["PinTemplateInput"];
export type PlaceHoldInput = components["schemas"]["PlaceHoldInput"];
export type PrepareTurnInput = components["schemas"]["PrepareTurnInput"];
export type PreparedTurn = components["schemas"]["PreparedTurn"];
export type PreviewErasureInput = components["schemas"]["PreviewErasureInput"];
export type Price = components["schemas"]["Price"];
export type PriceList = components["schemas"]["PriceList"];
export type Profile = components["schemas"]["Profile"];
export type ProfileEntry = components["schemas"]["ProfileEntry"];
export type Project = components["schemas"]["Project"];
export type ProjectFields = components["schemas"]["ProjectFields"];
export type ProjectList = components["schemas"]["ProjectList"];
export type PutAgentInput = components["schemas"]["PutAgentInput"];
export type PutChatInput = components["schemas"]["PutChatInput"];
export type PutGroupInput = components["schemas"]["PutGroupInput"];
export type PutPriceInput = components["schemas"]["PutPriceInput"];
export type PutProjectInput = components["schemas"]["PutProjectInput"];
export type PutTagInput = components["schemas"]["PutTagInput"];
export type PutTemplateInput = components["schemas"]["PutTemplateInput"];
export type PutUserInput = components["schemas"]["PutUserInput"];
export type RateInput = components["schemas"]["RateInput"];
export type ReadComplianceLogInput = components["schemas"]["ReadComplianceLogInput"];
export type ReadDocumentInput = components["schemas"]["ReadDocumentInput"];
export type ReadLogInput = components["schemas"]["ReadLogInput"];
export type Reading = components["schemas"]["Reading"];
export type ReadingList = components["schemas"]["ReadingList"];
export type Reason = components["schemas"]["Reason"];
export type RecallInput = components["schemas"]["RecallInput"];
export type Recalled = components["schemas"]["Recalled"];
export type Receipt = components["schemas"]["Receipt"];
export type RedactionFields = components["schemas"]["RedactionFields"];
export type RejectErasureInput = components["schemas"]["RejectErasureInput"];
export type RejectInput = components["schemas"]["RejectInput"];
export type ReleaseHoldInput = components["schemas"]["ReleaseHoldInput"];
export type RememberInput = components["schemas"]["RememberInput"];
export type RememberManyInput = components["schemas"]["RememberManyInput"];
export type RemoveAliasInput = components["schemas"]["RemoveAliasInput"];
export type RemoveClearanceInput = components["schemas"]["RemoveClearanceInput"];
export type RemoveGroupMemberInput = components["schemas"]["RemoveGroupMemberInput"];
export type RemoveMemberInput = components["schemas"]["RemoveMemberInput"];
export type RemoveParticipantInput = components["schemas"]["RemoveParticipantInput"];
export type RemovePriceInput = components["schemas"]["RemovePriceInput"];
export type RepairInput = components["schemas"]["RepairInput"];
export type ReplyFields = components["schemas"]["ReplyFields"];
export type RequestErasureInput = components["schemas"]["RequestErasureInput"];
export type RequestOutcome = components["schemas"]["RequestOutcome"];
export type RestoreDocumentInput = components["schemas"]["RestoreDocumentInput"];
export type RestoreErasureInput = components["schemas"]["RestoreErasureInput"];
export type RestoreImportInput = components["schemas"]["RestoreImportInput"];
export type RestoreImportResult = components["schemas"]["RestoreImportResult"];
export type RestoreInput = components["schemas"]["RestoreInput"];
export type RevertInput = components["schemas"]["RevertInput"];
export type Review = components["schemas"]["Review"];
export type ReviseInput = components["schemas"]["ReviseInput"];
export type RevokeKeyInput = components["schemas"]["RevokeKeyInput"];
export type RevokeTokensInput = components["schemas"]["RevokeTokensInput"];
export type RollBackTemplateInput = components["schemas"]["RollBackTemplateInput"];
export type RunJobsInput = components["schemas"]["RunJobsInput"];
export type ScopeFields = components["schemas"]["ScopeFields"];
export type SetRedactionInput = components["schemas"]["SetRedactionInput"];
export type SetSessionTtlInput = components["schemas"]["SetSessionTtlInput"];
export type SetSessionTtlResult = components["schemas"]["SetSessionTtlResult"];
export type SignedLink = components["schemas"]["SignedLink"];
export type Stats = components["schemas"]["Stats"];
export type Storage = components["schemas"]["Storage"];
export type TableHealth = components["schemas"]["TableHealth"];
export type Tag = components["schemas"]["Tag"];
export type TagFields = components["schemas"]["TagFields"];
export type TagList = components["schemas"]["TagList"];
export type Template = components["schemas"]["Template"];
export type TemplateHistoryInput = components["schemas"]["TemplateHistoryInput"];
export type TemplateList = components["schemas"]["TemplateList"];
export type UnlinkInput = components["schemas"]["UnlinkInput"];
export type User = components["schemas"]["User"];
export type UserFields = components["schemas"]["UserFields"];
export type UserList = components["schemas"]["UserList"];
export type Verification = components["schemas"]["Verification"];
export type VerifyLogInput = components["schemas"]["VerifyLogInput"];
