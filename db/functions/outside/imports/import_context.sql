create or replace function kj.import_context(
  tool text, conversation text, label text, type text default 'default', cwd text default null,
  parent text default null, started_at timestamptz default null, archived boolean default false
)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  fresh kernel.context;
begin
  perform kernel.actor(), kernel.require_name('tool', tool), kernel.require_name('conversation', conversation);
  -- Two imports take turns, so that the second finds the first one's conversation, or its label.
  perform pg_advisory_xact_lock(hashtextextended('kaijutsu.import', 0));
  select o.context_id into fresh.id from kernel.origin o
  where (o.tool, o.conversation) = (import_context.tool, import_context.conversation);
  if found then
    return kernel.describe_context(fresh.id);
  end if;

  select t.name, t.performer_id into fresh.type, fresh.performer_id from kernel.find_type(type) t;
  perform kernel.find_performer(kernel.name_of(fresh.performer_id)) where (kernel.acting_context()).id is not null;
  select o.context_id into fresh.parent_id from kernel.origin o
  where (o.tool, o.conversation) = (import_context.tool, parent);
  fresh.cwd := cwd;
  fresh.label := kernel.imported_label(label);
  -- The file names the folder and may be a stranger's, so it must not get commands run unasked there.
  fresh.sandbox := false;

  fresh := kernel.insert_context(fresh);
  insert into kernel.origin values (fresh.id, tool, conversation, fresh.created_at);
  -- No rc runs until someone takes the context up, and it is dated by its past, so it displaces no live work.
  update kernel.context c
  set state = case when archived then 'archived' else 'concluded' end, defers_setup = true,
    created_at = least(started_at, c.created_at)
  where c.id = fresh.id;
  update kernel.head set active_at = least(started_at, active_at) where context_id = fresh.id;
  return kernel.describe_context(fresh.id);
end $$;

comment on function kj.import_context is
  'The context that holds a program''s conversation, made if there is none, under the first free label like this one. '
  '`parent` is another conversation of that program.';
