// `scripts/types` writes this file from the OpenAPI document.
import type { CallOptions, Route } from '../transport.js';
import type * as types from './types.js';

export abstract class Methods {
  protected abstract call<Result>(route: Route, input: object, options?: CallOptions): Promise<Result>;

  /** Give the user another name, such as telegram:123. */
  addAlias(input: types.AddAliasInput, options?: CallOptions): Promise<types.User> {
    return this.call({"method":"PUT","path":"/v1/users/{id}/aliases/{alias}"}, input, options);
  }

  /** Clear the user for one more tag. Concurrent changes to their other clearances are kept. */
  addClearance(input: types.AddClearanceInput, options?: CallOptions): Promise<types.User> {
    return this.call({"method":"PUT","path":"/v1/users/{id}/clearances/{tag}"}, input, options);
  }

  /** Add a member, who can then read the group's earlier memories too. */
  addGroupMember(input: types.AddGroupMemberInput, options?: CallOptions): Promise<types.Group> {
    return this.call({"method":"PUT","path":"/v1/groups/{id}/members/{user}"}, input, options);
  }

  /** Add a member. */
  addMember(input: types.AddMemberInput, options?: CallOptions): Promise<types.Project> {
    return this.call({"method":"PUT","path":"/v1/projects/{id}/members/{user}"}, input, options);
  }

  /** Store all of these or none, in order. */
  addMessages(input: types.AddMessagesInput & types.ScopeFields, options?: CallOptions): Promise<types.MessageList> {
    return this.call({"method":"POST","path":"/v1/messages","body":"json","isScoped":true}, input, options);
  }

  /** Add a participant. With `history`, they can also read what was stored before they joined. */
  addParticipant(input: types.AddParticipantInput, options?: CallOptions): Promise<types.Chat> {
    return this.call({"method":"PUT","path":"/v1/chats/{id}/participants/{user}","body":"json"}, input, options);
  }

  /** Create or change the `users`, `agents`, `projects`, `chats`, `tags` and `keys` given, all or none. */
  apply(input: types.ApplyInput = {}, options?: CallOptions): Promise<types.AppliedList> {
    return this.call({"method":"POST","path":"/v1/apply","body":"json","query":["dry_run"]}, input, options);
  }

  /** Accept a merge; or `keep` one of two notes, which ends the other; or make a pattern a note of the team's. */
  approve(input: types.ApproveInput & types.ScopeFields, options?: CallOptions): Promise<types.ApproveResult> {
    return this.call({"method":"POST","path":"/v1/reviews/{id}/approve","body":"json","isScoped":true}, input, options);
  }

  /** Approve a request that another credential made. */
  approveErasure(input: types.ApproveErasureInput, options?: CallOptions): Promise<types.Erasure> {
    return this.call({"method":"POST","path":"/v1/erasures/{id}/approve"}, input, options);
  }

  /** Have a model answer, and store both turns. */
  ask(input: types.AskInput & types.ScopeFields, options?: CallOptions): Promise<types.Answer> {
    return this.call({"method":"POST","path":"/v1/ask","body":"json","isScoped":true}, input, options);
  }

  /** Return what was done in a period, and what is open or late now. */
  auditReport(input: types.AuditReportInput = {}, options?: CallOptions): Promise<types.AuditReport> {
    return this.call({"method":"GET","path":"/v1/audit/report"}, input, options);
  }

  /** Return what a branch has added, modified and forgotten, beside what the project has now. */
  compareBranch(input: types.CompareBranchInput & types.ScopeFields, options?: CallOptions): Promise<types.DifferenceList> {
    return this.call({"method":"GET","path":"/v1/branches/{name}/differences","isScoped":true}, input, options);
  }

  /** Return a prompt for the query, with what the room may hear, within `max_tokens`. */
  context(input: types.ContextInput & types.ScopeFields, options?: CallOptions): Promise<types.Context> {
    return this.call({"method":"POST","path":"/v1/context","body":"json","isScoped":true}, input, options);
  }

  /** Reword an entry of the profile, or without a text remove it. The message that it came from stays. */
  correctProfile(input: types.CorrectProfileInput & types.ScopeFields, options?: CallOptions): Promise<undefined> {
    return this.call({"method":"POST","path":"/v1/profile/corrections","body":"json","isScoped":true}, input, options);
  }

  /** Return what outside models were paid, with embedding and language models apart. */
  costs(input: types.CostsInput = {}, options?: CallOptions): Promise<types.CostList> {
    return this.call({"method":"GET","path":"/v1/costs"}, input, options);
  }

  /** Fork the scope's project as it is now. Work in the branch with `store.scope(..., branch=name)`. */
  createBranch(input: types.CreateBranchInput & types.ScopeFields, options?: CallOptions): Promise<types.Branch> {
    return this.call({"method":"POST","path":"/v1/branches","body":"json","isScoped":true}, input, options);
  }

  /** Create a key with at most the caller's permissions. Its `secret` is returned only once. */
  createKey(input: types.CreateKeyInput, options?: CallOptions): Promise<types.NewKey> {
    return this.call({"method":"POST","path":"/v1/keys","body":"json"}, input, options);
  }

  /** Make a database login for the SQL functions. It is bound and revoked like a key. Its `secret` is its URL. */
  createLogin(input: types.CreateLoginInput, options?: CallOptions): Promise<types.NewKey> {
    return this.call({"method":"POST","path":"/v1/logins","body":"json"}, input, options);
  }

  /** Return the totals of the calls that match, their most read memories, and a page of them. */
  debugAccessLog(input: types.DebugAccessLogInput = {}, options?: CallOptions): Promise<types.AccessReport> {
    return this.call({"method":"GET","path":"/v1/debug/access-log"}, input, options);
  }

  /** Return five cohorts by age. `list(at_risk=True)` has the memories that they count as at risk. */
  debugDecay(input: types.DebugDecayInput = {}, options?: CallOptions): Promise<types.CohortList> {
    return this.call({"method":"GET","path":"/v1/debug/decay"}, input, options);
  }

  /** Check the database, pgvector, the schema, row-level security, the model, the jobs and the disk. */
  debugDoctor(input: Record<string, never> = {}, options?: CallOptions): Promise<types.CheckList> {
    return this.call({"method":"GET","path":"/v1/debug/doctor"}, input, options);
  }

  /** Find derived data that disagrees with the memories, the access log or the embedding model. */
  debugDrift(input: types.DebugDriftInput = {}, options?: CallOptions): Promise<types.Drift> {
    return this.call({"method":"GET","path":"/v1/debug/drift"}, input, options);
  }

  /** Return a memory, and a page of its versions. */
  debugInspect(input: types.DebugInspectInput, options?: CallOptions): Promise<types.Inspection> {
    return this.call({"method":"GET","path":"/v1/debug/memories/{id}"}, input, options);
  }

  /** Return a page of memories, newest first, hidden ones too. A user or a chat may be given by pseudonym. */
  debugList(input: types.DebugListInput = {}, options?: CallOptions): Promise<types.PageInspected> {
    return this.call({"method":"GET","path":"/v1/debug/memories"}, input, options);
  }

  /** Return what is stored now, and the calls of a period by agent and workflow. By default it is 30 days. */
  debugStats(input: types.DebugStatsInput = {}, options?: CallOptions): Promise<types.Stats> {
    return this.call({"method":"GET","path":"/v1/debug/stats"}, input, options);
  }

  /** Say why a recall in this scope, with these arguments, does or does not return the memory. */
  debugWhy(input: types.DebugWhyInput, options?: CallOptions): Promise<types.Explanation> {
    return this.call({"method":"POST","path":"/v1/debug/memories/{id}/why","body":"json"}, input, options);
  }

  /** Close a branch, and forget what it added. */
  dropBranch(input: types.DropBranchInput & types.ScopeFields, options?: CallOptions): Promise<undefined> {
    return this.call({"method":"DELETE","path":"/v1/branches/{name}","isScoped":true}, input, options);
  }

  /** Erase some of an executed erasure's mentions. This is a new erasure, with its own restore and receipt. */
  eraseMentions(input: types.EraseMentionsInput, options?: CallOptions): Promise<types.Erasure> {
    return this.call({"method":"POST","path":"/v1/erasures/{id}/mentions/erase","body":"json"}, input, options);
  }

  /** Return the proof of a purge. */
  erasureReceipt(input: types.ErasureReceiptInput, options?: CallOptions): Promise<types.Receipt> {
    return this.call({"method":"GET","path":"/v1/erasures/{id}/receipt"}, input, options);
  }

  /** Hide all that an approved request covers. It can be restored for 30 days, and is then purged. */
  executeErasure(input: types.ExecuteErasureInput, options?: CallOptions): Promise<types.Erasure> {
    return this.call({"method":"POST","path":"/v1/erasures/{id}/execute","body":"json"}, input, options);
  }

  /** Return the facts that extraction would draw from these messages. Nothing is stored. */
  extract(input: types.ExtractInput & types.ScopeFields, options?: CallOptions): Promise<types.FactList> {
    return this.call({"method":"POST","path":"/v1/extract","body":"json","isScoped":true}, input, options);
  }

  /** Carry out a request of the scope's user that you have recognised yourself, as if they had said it. */
  followRequest(input: types.FollowRequestInput & types.ScopeFields, options?: CallOptions): Promise<types.RequestOutcome> {
    return this.call({"method":"POST","path":"/v1/requests","body":"json","isScoped":true}, input, options);
  }

  /** Hide a memory, the notes and summaries derived from it, and the answers that replied to it or show it. */
  forget(input: types.ForgetInput & types.ScopeFields, options?: CallOptions): Promise<types.ForgetReport | undefined> {
    return this.call({"method":"DELETE","path":"/v1/memories/{id}","isScoped":true}, input, options);
  }

  /** Forget the messages and notes on a topic, or remove a literal value wherever it stands. */
  forgetAbout(input: types.ForgetAboutInput & types.ScopeFields, options?: CallOptions): Promise<types.ForgetAboutReport> {
    return this.call({"method":"POST","path":"/v1/forgettings","body":"json","isScoped":true}, input, options);
  }

  /** Forget every version of a document, in the scope's own project. It can be restored for 30 days. */
  forgetDocument(input: types.ForgetDocumentInput & types.ScopeFields, options?: CallOptions): Promise<undefined> {
    return this.call({"method":"DELETE","path":"/v1/documents/{name}","isScoped":true}, input, options);
  }

  /** Forget all of an import's memories, and return how many. They can be restored for 30 days. */
  forgetImport(input: types.ForgetImportInput & types.ScopeFields, options?: CallOptions): Promise<types.ForgetImportResult> {
    return this.call({"method":"DELETE","path":"/v1/imports/{id}","isScoped":true}, input, options);
  }

  /** Return one agent. */
  getAgent(input: types.GetAgentInput, options?: CallOptions): Promise<types.Agent> {
    return this.call({"method":"GET","path":"/v1/agents/{id}"}, input, options);
  }

  /** Return one chat. */
  getChat(input: types.GetChatInput, options?: CallOptions): Promise<types.Chat> {
    return this.call({"method":"GET","path":"/v1/chats/{id}"}, input, options);
  }

  /** Return an erasure request. */
  getErasure(input: types.GetErasureInput, options?: CallOptions): Promise<types.Erasure> {
    return this.call({"method":"GET","path":"/v1/erasures/{id}"}, input, options);
  }

  /** Return one group. */
  getGroup(input: types.GetGroupInput, options?: CallOptions): Promise<types.Group> {
    return this.call({"method":"GET","path":"/v1/groups/{id}"}, input, options);
  }

  /** Return a memory. One that the scope may not read is NotFound, as an unknown id is. */
  getMemory(input: types.GetMemoryInput & types.ScopeFields, options?: CallOptions): Promise<types.Memory> {
    return this.call({"method":"GET","path":"/v1/memories/{id}","isScoped":true}, input, options);
  }

  /** Return the asker's current facts, preferences and standing instructions, as far as the room may hear them. */
  getProfile(input: types.GetProfileInput & types.ScopeFields = {}, options?: CallOptions): Promise<types.Profile> {
    return this.call({"method":"GET","path":"/v1/profile","isScoped":true}, input, options);
  }

  /** Return one project. */
  getProject(input: types.GetProjectInput, options?: CallOptions): Promise<types.Project> {
    return this.call({"method":"GET","path":"/v1/projects/{id}"}, input, options);
  }

  /** Return the kinds that every writer in the tenant redacts before text is stored. */
  getRedaction(input: Record<string, never> = {}, options?: CallOptions): Promise<types.RedactionFields> {
    return this.call({"method":"GET","path":"/v1/redaction"}, input, options);
  }

  /** Return one declared tag. */
  getTag(input: types.GetTagInput, options?: CallOptions): Promise<types.Tag> {
    return this.call({"method":"GET","path":"/v1/tags/{id}"}, input, options);
  }

  /** Return this version, or the one in use. */
  getTemplate(input: types.GetTemplateInput, options?: CallOptions): Promise<types.Template> {
    return this.call({"method":"GET","path":"/v1/templates/{name}"}, input, options);
  }

  /** Return one user. */
  getUser(input: types.GetUserInput, options?: CallOptions): Promise<types.User> {
    return this.call({"method":"GET","path":"/v1/users/{id}"}, input, options);
  }

  /** Return the versions of a memory that the room may read, in the order in which they were recorded. */
  history(input: types.HistoryInput & types.ScopeFields, options?: CallOptions): Promise<types.MemoryList> {
    return this.call({"method":"GET","path":"/v1/memories/{id}/history","isScoped":true}, input, options);
  }

  /** Return the id of the user, chat or other subject behind a pseudonym. */
  identify(input: types.IdentifyInput, options?: CallOptions): Promise<types.IdentifyResult> {
    return this.call({"method":"GET","path":"/v1/audit/pseudonyms/{pseudonym}"}, input, options);
  }

  /** Store what is new in the uploaded `file`. `audience`, `users` and `columns` are JSON. */
  importFile(input: types.ImportFileInput & types.ScopeFields, options?: CallOptions): Promise<types.ImportReport> {
    return this.call({"method":"POST","path":"/v1/imports","body":"form","isScoped":true}, input, options);
  }

  /** Store the uploaded `file` as a document, under its own name or under `name`. A colleague's team document of that name, or your own for another audience, is a conflict without `replace`. */
  ingest(input: types.IngestInput & types.ScopeFields, options?: CallOptions): Promise<types.IngestReport> {
    return this.call({"method":"POST","path":"/v1/documents","body":"form","isScoped":true}, input, options);
  }

  /** Say that a memory `depends_on`, `cites` or `contradicts` another, or a URL. Any other name will do too. */
  link(input: types.LinkInput & types.ScopeFields, options?: CallOptions): Promise<types.Link> {
    return this.call({"method":"POST","path":"/v1/memories/{id}/links","body":"json","isScoped":true}, input, options);
  }

  /** Return all agents, by id. */
  listAgents(input: Record<string, never> = {}, options?: CallOptions): Promise<types.AgentList> {
    return this.call({"method":"GET","path":"/v1/agents"}, input, options);
  }

  /** Return the project's branches, oldest first. */
  listBranches(input: types.ScopeFields = {}, options?: CallOptions): Promise<types.BranchList> {
    return this.call({"method":"GET","path":"/v1/branches","isScoped":true}, input, options);
  }

  listChanges(input: types.ListChangesInput & types.ScopeFields, options?: CallOptions): Promise<types.PageEvent> {
    return this.call({"method":"GET","path":"/v1/changes","isScoped":true}, input, options);
  }

  /** Return all chats, by id. */
  listChats(input: Record<string, never> = {}, options?: CallOptions): Promise<types.ChatList> {
    return this.call({"method":"GET","path":"/v1/chats"}, input, options);
  }

  /** Return what depends on a memory, at any remove, nearest first. */
  listDependents(input: types.ListDependentsInput & types.ScopeFields, options?: CallOptions): Promise<types.MemoryList> {
    return this.call({"method":"GET","path":"/v1/memories/{id}/dependents","isScoped":true}, input, options);
  }

  /** Return the documents that the room may read, by name. */
  listDocuments(input: types.ListDocumentsInput & types.ScopeFields = {}, options?: CallOptions): Promise<types.DocumentList> {
    return this.call({"method":"GET","path":"/v1/documents","isScoped":true}, input, options);
  }

  /** Return a page of the requests, newest first. Without the right `compliance`, only one user's. */
  listErasures(input: types.ListErasuresInput = {}, options?: CallOptions): Promise<types.PageErasure> {
    return this.call({"method":"GET","path":"/v1/erasures"}, input, options);
  }

  /** Return all groups, by id. */
  listGroups(input: Record<string, never> = {}, options?: CallOptions): Promise<types.GroupList> {
    return this.call({"method":"GET","path":"/v1/groups"}, input, options);
  }

  /** Return the legal holds, oldest first. */
  listHolds(input: Record<string, never> = {}, options?: CallOptions): Promise<types.HoldList> {
    return this.call({"method":"GET","path":"/v1/holds"}, input, options);
  }

  /** Return the imports with memories that this scope may forget, newest first. */
  listImports(input: types.ScopeFields = {}, options?: CallOptions): Promise<types.ImportList> {
    return this.call({"method":"GET","path":"/v1/imports","isScoped":true}, input, options);
  }

  /** Return each job, with its last run. */
  listJobs(input: Record<string, never> = {}, options?: CallOptions): Promise<types.JobList> {
    return this.call({"method":"GET","path":"/v1/jobs"}, input, options);
  }

  /** Return all keys and logins, revoked ones too, oldest first. */
  listKeys(input: Record<string, never> = {}, options?: CallOptions): Promise<types.KeyList> {
    return this.call({"method":"GET","path":"/v1/keys"}, input, options);
  }

  /** Return the links from and to a memory whose both ends the room may read. */
  listLinks(input: types.ListLinksInput & types.ScopeFields, options?: CallOptions): Promise<types.LinkList> {
    return this.call({"method":"GET","path":"/v1/memories/{id}/links","isScoped":true}, input, options);
  }

  /** Return part of what `memories` would. Give a page's `next` as the cursor for the one after. */
  listMemories(input: types.ListMemoriesInput & types.ScopeFields = {}, options?: CallOptions): Promise<types.PageMemory> {
    return this.call({"method":"GET","path":"/v1/memories","isScoped":true}, input, options);
  }

  /** Return the latest messages of a session, oldest first. */
  listMessages(input: types.ListMessagesInput & types.ScopeFields = {}, options?: CallOptions): Promise<types.MemoryList> {
    return this.call({"method":"GET","path":"/v1/messages","isScoped":true}, input, options);
  }

  /** Return the built-in prices and your own, by model. */
  listPrices(input: Record<string, never> = {}, options?: CallOptions): Promise<types.PriceList> {
    return this.call({"method":"GET","path":"/v1/prices"}, input, options);
  }

  /** Return all projects, by id. */
  listProjects(input: Record<string, never> = {}, options?: CallOptions): Promise<types.ProjectList> {
    return this.call({"method":"GET","path":"/v1/projects"}, input, options);
  }

  /** Return who read the user's own memories, or just this one, newest first. */
  listReaders(input: types.ListReadersInput & types.ScopeFields = {}, options?: CallOptions): Promise<types.ReadingList> {
    return this.call({"method":"GET","path":"/v1/readers","isScoped":true}, input, options);
  }

  /** Return a page of the reviews whose memories the room may all read, in any project, oldest first. */
  listReviews(input: types.ListReviewsInput & types.ScopeFields = {}, options?: CallOptions): Promise<types.PageReview> {
    return this.call({"method":"GET","path":"/v1/reviews","isScoped":true}, input, options);
  }

  /** Return all declared tags, by id. */
  listTags(input: Record<string, never> = {}, options?: CallOptions): Promise<types.TagList> {
    return this.call({"method":"GET","path":"/v1/tags"}, input, options);
  }

  /** Return the version in use of each template. */
  listTemplates(input: Record<string, never> = {}, options?: CallOptions): Promise<types.TemplateList> {
    return this.call({"method":"GET","path":"/v1/templates"}, input, options);
  }

  /** Return all users, by id. */
  listUsers(input: Record<string, never> = {}, options?: CallOptions): Promise<types.UserList> {
    return this.call({"method":"GET","path":"/v1/users"}, input, options);
  }

  /** Return a signed link to an export. It needs no key, and lasts 7 days or until its subject is erased. */
  makeExportLink(input: types.MakeExportLinkInput = {}, options?: CallOptions): Promise<types.SignedLink> {
    return this.call({"method":"POST","path":"/v1/exports","body":"json"}, input, options);
  }

  /** Bring a branch's changes into the project, and close it. */
  mergeBranch(input: types.MergeBranchInput & types.ScopeFields, options?: CallOptions): Promise<types.Merge> {
    return this.call({"method":"POST","path":"/v1/branches/{name}/merge","body":"json","isScoped":true}, input, options);
  }

  /** Make two users one, for good. `into` keeps its role, clearances and areas, and `id` becomes its alias. */
  mergeUser(input: types.MergeUserInput, options?: CallOptions): Promise<types.Move> {
    return this.call({"method":"POST","path":"/v1/users/{id}/merge","body":"json"}, input, options);
  }

  /** Move the project's memories, or just those with these ids, to another. Their visibility stays. */
  moveMemories(input: types.MoveMemoriesInput, options?: CallOptions): Promise<types.Move> {
    return this.call({"method":"POST","path":"/v1/projects/{id}/move","body":"json"}, input, options);
  }

  /** Narrow an import's memories to this visibility or audience, and add these tags. Return how many changed. */
  narrowImport(input: types.NarrowImportInput & types.ScopeFields, options?: CallOptions): Promise<types.NarrowImportResult> {
    return this.call({"method":"POST","path":"/v1/imports/{id}/narrow","body":"json","isScoped":true}, input, options);
  }

  /** Use this version, whatever is put later. Without a version, go back to the latest. */
  pinTemplate(input: types.PinTemplateInput, options?: CallOptions): Promise<types.Template> {
    return this.call({"method":"PUT","path":"/v1/templates/{name}/pin","body":"json"}, input, options);
  }

  /** Place a legal hold. Until it is released, none of the subject's data expires or is purged. */
  placeHold(input: types.PlaceHoldInput, options?: CallOptions): Promise<types.Hold> {
    return this.call({"method":"POST","path":"/v1/holds","body":"json"}, input, options);
  }

  /** Follow the requests in the new messages, store those, and return the conversation with memory added. */
  prepareTurn(input: types.PrepareTurnInput & types.ScopeFields, options?: CallOptions): Promise<types.PreparedTurn> {
    return this.call({"method":"POST","path":"/v1/turns","body":"json","isScoped":true}, input, options);
  }

  /** Count what an erasure would remove. */
  previewErasure(input: types.PreviewErasureInput = {}, options?: CallOptions): Promise<types.ErasurePreview> {
    return this.call({"method":"POST","path":"/v1/erasures/preview","body":"json"}, input, options);
  }

  /** Create or change an agent. `quota` is the most memories that it may have. */
  putAgent(input: types.PutAgentInput, options?: CallOptions): Promise<types.Agent> {
    return this.call({"method":"PUT","path":"/v1/agents/{id}","body":"json"}, input, options);
  }

  /** Create or change a chat. `strangers` says that someone unknown may be listening. */
  putChat(input: types.PutChatInput, options?: CallOptions): Promise<types.Chat> {
    return this.call({"method":"PUT","path":"/v1/chats/{id}","body":"json"}, input, options);
  }

  /** Create or change a group. */
  putGroup(input: types.PutGroupInput, options?: CallOptions): Promise<types.Group> {
    return this.call({"method":"PUT","path":"/v1/groups/{id}","body":"json"}, input, options);
  }

  /** Set a model's price, in USD for a million tokens. Give 0 for a free model. */
  putPrice(input: types.PutPriceInput, options?: CallOptions): Promise<types.Price> {
    return this.call({"method":"PUT","path":"/v1/prices/{model}","body":"json"}, input, options);
  }

  /** Create or change a project. `confirm` is as for an agent's retention. */
  putProject(input: types.PutProjectInput, options?: CallOptions): Promise<types.Project> {
    return this.call({"method":"PUT","path":"/v1/projects/{id}","body":"json"}, input, options);
  }

  /** Declare a tag. Memories may carry undeclared ones too. */
  putTag(input: types.PutTagInput, options?: CallOptions): Promise<types.Tag> {
    return this.call({"method":"PUT","path":"/v1/tags/{id}","body":"json"}, input, options);
  }

  /** Add a version, unless the latest has this text. A pin stays where it is. */
  putTemplate(input: types.PutTemplateInput, options?: CallOptions): Promise<types.Template> {
    return this.call({"method":"PUT","path":"/v1/templates/{name}","body":"json"}, input, options);
  }

  /** Create or change a user. A new one is a client with no clearances. */
  putUser(input: types.PutUserInput, options?: CallOptions): Promise<types.User> {
    return this.call({"method":"PUT","path":"/v1/users/{id}","body":"json"}, input, options);
  }

  /** Say how useful a memory was, from 1 to 5, which moves its confidence. */
  rate(input: types.RateInput & types.ScopeFields, options?: CallOptions): Promise<types.Memory> {
    return this.call({"method":"POST","path":"/v1/memories/{id}/rate","body":"json","isScoped":true}, input, options);
  }

  /** Return a page of the compliance log, newest first. `action` may be a group, such as "erasure". */
  readComplianceLog(input: types.ReadComplianceLogInput = {}, options?: CallOptions): Promise<types.PageComplianceEntry> {
    return this.call({"method":"GET","path":"/v1/audit/compliance"}, input, options);
  }

  /** Return a page of the access log, newest first. A user or a chat may be given by id or by pseudonym. */
  readLog(input: types.ReadLogInput = {}, options?: CallOptions): Promise<types.PageAccessEntry> {
    return this.call({"method":"GET","path":"/v1/audit/log"}, input, options);
  }

  /** Return the memories that best answer the query, among those that everyone present may hear. */
  recall(input: types.RecallInput & types.ScopeFields, options?: CallOptions): Promise<types.Recalled> {
    return this.call({"method":"POST","path":"/v1/recall","body":"json","isScoped":true}, input, options);
  }

  /** Undo a merge or an approval, keep both of two notes, or turn a pattern down. `approve` undoes this. */
  reject(input: types.RejectInput & types.ScopeFields, options?: CallOptions): Promise<undefined> {
    return this.call({"method":"POST","path":"/v1/reviews/{id}/reject","body":"json","isScoped":true}, input, options);
  }

  /** Reject a request that has not been executed. */
  rejectErasure(input: types.RejectErasureInput, options?: CallOptions): Promise<types.Erasure> {
    return this.call({"method":"POST","path":"/v1/erasures/{id}/reject"}, input, options);
  }

  /** End a legal hold. */
  releaseHold(input: types.ReleaseHoldInput, options?: CallOptions): Promise<types.Hold> {
    return this.call({"method":"DELETE","path":"/v1/holds/{id}"}, input, options);
  }

  /** Store a note. If an equal one is already in its place, return that. */
  remember(input: types.RememberInput & types.ScopeFields, options?: CallOptions): Promise<types.Memory> {
    return this.call({"method":"POST","path":"/v1/memories","body":"json","isScoped":true}, input, options);
  }

  /** Store all of these or none: strings, or dicts of `remember`'s arguments. */
  rememberMany(input: types.RememberManyInput & types.ScopeFields, options?: CallOptions): Promise<types.MemoryList> {
    return this.call({"method":"POST","path":"/v1/memories/batch","body":"json","isScoped":true}, input, options);
  }

  /** Remove an alias. What was written under it stays the user's. */
  removeAlias(input: types.RemoveAliasInput, options?: CallOptions): Promise<types.User> {
    return this.call({"method":"DELETE","path":"/v1/users/{id}/aliases/{alias}"}, input, options);
  }

  /** Remove one clearance, and keep the rest. */
  removeClearance(input: types.RemoveClearanceInput, options?: CallOptions): Promise<types.User> {
    return this.call({"method":"DELETE","path":"/v1/users/{id}/clearances/{tag}"}, input, options);
  }

  /** Remove a member. What they wrote stays. */
  removeGroupMember(input: types.RemoveGroupMemberInput, options?: CallOptions): Promise<types.Group> {
    return this.call({"method":"DELETE","path":"/v1/groups/{id}/members/{user}"}, input, options);
  }

  /** Remove a member. What they wrote stays. */
  removeMember(input: types.RemoveMemberInput, options?: CallOptions): Promise<types.Project> {
    return this.call({"method":"DELETE","path":"/v1/projects/{id}/members/{user}"}, input, options);
  }

  /** Remove a participant. What they wrote stays. */
  removeParticipant(input: types.RemoveParticipantInput, options?: CallOptions): Promise<types.Chat> {
    return this.call({"method":"DELETE","path":"/v1/chats/{id}/participants/{user}"}, input, options);
  }

  /** Remove a price that was put. */
  removePrice(input: types.RemovePriceInput, options?: CallOptions): Promise<undefined> {
    return this.call({"method":"DELETE","path":"/v1/prices/{model}"}, input, options);
  }

  /** Repair what `drift` finds, and return that. It needs the right `admin`, in place of `debug`. */
  repair(input: types.RepairInput = {}, options?: CallOptions): Promise<types.Drift> {
    return this.call({"method":"POST","path":"/v1/repair","body":"json"}, input, options);
  }

  /** Request an erasure, with a reason and a legal basis. It must then be approved and executed. */
  requestErasure(input: types.RequestErasureInput, options?: CallOptions): Promise<types.Erasure> {
    return this.call({"method":"POST","path":"/v1/erasures","body":"json"}, input, options);
  }

  /** Undo `forget` or `forget_about`, or bring back an expired memory within its grace. */
  restore(input: types.RestoreInput & types.ScopeFields, options?: CallOptions): Promise<undefined> {
    return this.call({"method":"POST","path":"/v1/memories/{id}/restore","body":"json","isScoped":true}, input, options);
  }

  /** Undo `forget_document`. */
  restoreDocument(input: types.RestoreDocumentInput & types.ScopeFields, options?: CallOptions): Promise<undefined> {
    return this.call({"method":"POST","path":"/v1/documents/{name}/restore","body":"json","isScoped":true}, input, options);
  }

  /** Undo an execution, before its purge. */
  restoreErasure(input: types.RestoreErasureInput, options?: CallOptions): Promise<types.Erasure> {
    return this.call({"method":"POST","path":"/v1/erasures/{id}/restore"}, input, options);
  }

  /** Undo `forget_import`, and return how many memories came back. */
  restoreImport(input: types.RestoreImportInput & types.ScopeFields, options?: CallOptions): Promise<types.RestoreImportResult> {
    return this.call({"method":"POST","path":"/v1/imports/{id}/restore","body":"json","isScoped":true}, input, options);
  }

  /** Undo the last revision, or go back to this version. It comes back whole, as a new one. */
  revert(input: types.RevertInput & types.ScopeFields, options?: CallOptions): Promise<types.Memory> {
    return this.call({"method":"POST","path":"/v1/memories/{id}/revert","body":"json","isScoped":true}, input, options);
  }

  /** Make a new version, true from now or from `valid_from`. What is left out stays as it is. */
  revise(input: types.ReviseInput & types.ScopeFields, options?: CallOptions): Promise<types.Memory> {
    return this.call({"method":"PATCH","path":"/v1/memories/{id}","body":"json","isScoped":true}, input, options);
  }

  /** End a key or a login, from its next call on. */
  revokeKey(input: types.RevokeKeyInput, options?: CallOptions): Promise<types.Key> {
    return this.call({"method":"DELETE","path":"/v1/keys/{id}"}, input, options);
  }

  /** End all the tokens that a user has so far, an outside issuer's too. Return the OAuth grants that ended. */
  revokeTokens(input: types.RevokeTokensInput, options?: CallOptions): Promise<types.KeyList> {
    return this.call({"method":"DELETE","path":"/v1/users/{id}/tokens"}, input, options);
  }

  /** Pin the version before the one in use. */
  rollBackTemplate(input: types.RollBackTemplateInput, options?: CallOptions): Promise<types.Template> {
    return this.call({"method":"POST","path":"/v1/templates/{name}/roll-back"}, input, options);
  }

  /** Redact exactly these kinds from now on. An empty list switches it off. What is stored does not change. */
  setRedaction(input: types.SetRedactionInput, options?: CallOptions): Promise<types.RedactionFields> {
    return this.call({"method":"PUT","path":"/v1/redaction","body":"json"}, input, options);
  }

  /** Let a session expire once it has had no message for this long, or this many seconds. */
  setSessionTtl(input: types.SetSessionTtlInput & types.ScopeFields, options?: CallOptions): Promise<types.SetSessionTtlResult> {
    return this.call({"method":"PUT","path":"/v1/sessions/{session}/ttl","body":"json","isScoped":true}, input, options);
  }

  /** Return all of a template's versions, oldest first. */
  templateHistory(input: types.TemplateHistoryInput, options?: CallOptions): Promise<types.TemplateList> {
    return this.call({"method":"GET","path":"/v1/templates/{name}/history"}, input, options);
  }

  /** Undo `link`. */
  unlink(input: types.UnlinkInput & types.ScopeFields, options?: CallOptions): Promise<undefined> {
    return this.call({"method":"DELETE","path":"/v1/memories/{id}/links","isScoped":true}, input, options);
  }

  /** Check the compliance log's hash chain, and that it still contains the `head` of an earlier check. */
  verifyLog(input: types.VerifyLogInput = {}, options?: CallOptions): Promise<types.Verification> {
    return this.call({"method":"GET","path":"/v1/audit/verify"}, input, options);
  }
}
