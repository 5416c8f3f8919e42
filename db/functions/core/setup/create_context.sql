create or replace function kj.create_context(
  label text, type text default 'default', model text default null, cwd text default null,
  performer text default null, sandbox boolean default null, reviewer text default null, environment jsonb default null
)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  fresh kernel.context;
begin
  select t.name, t.performer_id into fresh.type, fresh.performer_id from kernel.find_type(type) t;
  if performer is not null then
    fresh.performer_id := kernel.find_performer(performer);
  elsif (kernel.acting_context()).id is not null then
    -- Or a model could make a context of its reviewer's type, and prompt that to approve.
    perform kernel.find_performer(kernel.name_of(fresh.performer_id));
  end if;
  if reviewer is not null then
    fresh.reviewer_id := kernel.find_reviewer(reviewer);
  end if;
  fresh.sandbox := sandbox;
  fresh.parent_id := (kernel.acting_context()).id;
  select * into fresh.backend_id, fresh.model from kernel.find_model(model);
  fresh.label := label;
  fresh.cwd := cwd;

  fresh := kernel.insert_context(fresh);
  perform kj.set_environment(fresh.uid::text, environment) where environment is not null;
  perform kernel.enqueue_rc(fresh.id, 'create');
  return fresh.uid;
end $$;

comment on function kj.create_context is
  'Create a context. A worker sets it up from its type''s rc before its first turn. Tools need a cwd. '
  'A null `sandbox` is as that folder''s trust says.';
