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
  select t.name, t.performer_id into fresh.type, fresh.performer_id from kernel.context_type t where t.name = type;
  if not found then
    raise 'there is no context type %', to_json(type) using errcode = 'KJ306',
      hint = 'use one of: ' || (select string_agg(name, ', ' order by name) from kernel.context_type);
  end if;
  if performer is not null then
    fresh.performer_id := kernel.find_character(performer);
  end if;
  select * into fresh.backend_id, fresh.model from kernel.find_model(model);
  fresh.label := label;
  fresh.cwd := cwd;

  fresh := kernel.insert_context(fresh);
  perform kernel.enqueue(fresh.id, 'setup', argument => '{"step": "create"}');
  return fresh.uid;
end $$;

comment on function kj.create_context is
  'Create a context. A worker sets it up from its type''s rc before its first turn. With a cwd, its model has a shell.';
