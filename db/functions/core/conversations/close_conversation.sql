create or replace function kernel.close_conversation(target bigint)
returns void
language sql
as $$ update kernel.conversation set is_open = false where context_id = target and is_open $$;

comment on function kernel.close_conversation is
  'Make a boundary: a locked context''s next call starts a new conversation.';
