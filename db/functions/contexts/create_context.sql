create or replace function kj.create_context(
  label text, type text default 'default', model text default null, cwd text default null,
  performer text default null
)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  fresh kernel.context;
begin
  select t.name, t.performer_id into fresh.type, fresh.performer_id from kernel.find_type(type) t;
  if performer is not null then
    fresh.performer_id := kernel.find_character(performer);
  end if;
  select * into fresh.backend_id, fresh.model from kernel.find_model(model);
  fresh.label := label;
  fresh.cwd := cwd;

  fresh := kernel.insert_context(fresh);
  perform kernel.enqueue_rc(fresh.id, 'create');
  return fresh.uid;
end $$;

comment on function kj.create_context is
  'Create a context. A worker sets it up from its type''s rc before its first turn. With a cwd, its model has a shell.';
