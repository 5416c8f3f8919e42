-- migrate:up

-- A deleted context keeps this row, without its history, so that its spending and its asks still have a name.
alter table kernel.context
  add column deleted_at timestamptz,
  add constraint a_deleted_context_stays_archived check (deleted_at is null or state = 'archived');

-- Deleting one row would have each of these read a whole table, and an index for it would slow every write.
alter table kernel.revision drop constraint if exists revision_body_id_fkey;
alter table kernel.entry drop constraint if exists entry_context_id_version_fkey;
create index conversation_preamble on kernel.conversation (preamble_id);
create index expired_checkpoints on kernel.checkpoint (id) where is_expired;

-- Disabling the trigger instead would stop every writer until the deletion had committed.
create or replace function kernel.forbid_change() returns trigger
language plpgsql set search_path = ''
as $$
begin
  if current_setting('kj.erasing', true) = pg_current_xact_id()::text
    and tg_table_name in ('block', 'body', 'revision', 'event', 'entry', 'preamble')
  then
    return null;
  end if;
  raise sqlstate 'KJ901' using message = tg_table_name || ' is append-only',
    hint = 'history never changes; add to it through the functions in schema kj';
end $$;

alter table kernel.operation
  drop constraint kind_is_known,
  add constraint kind_is_known check (kind in ('redaction', 'restore', 'deletion'));

create type kj.deletion as (
  id bigint,
  contexts text[],
  blocks bigint,
  text_bytes bigint,
  index_entries bigint,
  file_changes bigint,
  objects bigint,
  object_bytes bigint,
  kept_blocks bigint,
  kept_file_changes bigint,
  moved text[],
  worktrees text[],
  spared text[]
);
comment on type kj.deletion is
  'What went with some contexts, and what of theirs is kept because others read it. `id` is null for a preview. '
  '`moved` has the children that took their places, and `worktrees` their own folders, which are left on the disk.';

-- migrate:down

drop type kj.deletion cascade;
drop index kernel.conversation_preamble, kernel.expired_checkpoints;
alter table kernel.entry add foreign key (context_id, version) references kernel.revision;
alter table kernel.revision add foreign key (body_id) references kernel.body;
alter table kernel.context drop column deleted_at cascade;
