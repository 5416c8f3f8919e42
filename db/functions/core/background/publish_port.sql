create or replace function kj_worker.publish_port(ask uuid, port integer, address text)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '5s'
as $$
declare
  asked kernel.ask := (select a from kernel.ask a where a.id = ask);
  target bigint := (select t.context_id from kernel.turn t where t.id = asked.turn_id);
begin
  perform kernel.require_service();
  perform from kernel.head where context_id = target for no key update;
  update kernel.background b set addresses = b.addresses || jsonb_build_object(port, address) where b.ask_id = ask;
  perform kernel.add_block(target, asked.performer_id, 'system', 'notification', format(
    'Job %s listens on port %s. From outside the sandbox, a person can open it at %s', asked.call_block_id, port, address
  ))
  from kernel.context c where c.id = target and c.state <> 'archived';
end $$;

comment on function kj_worker.publish_port is 'Record, and say, where a person can reach a confined job''s server.';
