create or replace function kj.drive(context text, prompt text, attachments text[] default null)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  before bigint := kernel.require_version(target, null);
  live bigint := (select id from kernel.turn where context_id = target and ended_at is null);
  requester integer := kernel.actor();
  here record;
  said bigint;
  began timestamptz;
begin
  perform kernel.require_prompt(prompt);
  select c.state, c.performer_id, c.has_first_loadout, t.is_outside into here
  from kernel.context c join kernel.context_type t on t.name = c.type where c.id = target;
  if here.is_outside then
    raise '% is an outside agent''s, and no model of this kernel plays it', to_json(context)
      using errcode = 'KJS05', hint = 'leave the agent a message with `kj say` or `kj drift push`';
  end if;
  if cardinality(attachments) > 0 then
    perform kj.create_block(context, '', content_hash => hash) from unnest(attachments) hash;
  end if;
  if live is not null then
    said := kernel.add_block(target, requester, 'user', 'text', prompt);
    -- A stop asked for earlier must not swallow this prompt, and what was allowed for the last one is not for this.
    update kernel.turn set stop_requested = false, resumes = true, prompt_id = said, allows = null, is_headless = false
    where id = live;
    return live;
  end if;

  if here.has_first_loadout then
    perform kernel.update_loadout(target);
  end if;
  -- The turn and its prompt name each other. An update of the new turn would check all its foreign keys again.
  began := kernel.now();
  live := nextval('kernel.turn_id_seq');
  said := kernel.add_block(target, requester, 'user', 'text', prompt, detail => jsonb_build_object('turn', live));
  insert into kernel.turn (id, context_id, start_version, created_at, requester_id, performer_id, state, prompt_id)
  overriding system value values (live, target, before, began, requester, here.performer_id, 'queued', said);
  if here.state = 'concluded' then
    update kernel.context set state = 'open' where id = target;
    perform kernel.run_deferred_setup(target);
  end if;
  perform kernel.record_event(target, 'turn', jsonb_build_object('turn', live, 'state', 'queued'));
  perform kernel.enqueue(target, 'turn', live);
  return live;
end $$;

comment on function kj.drive is
  'Add a prompt, after any stored objects as media, and return the id of the turn that will answer it: the live one, '
  'or a new one.';
