create or replace function kj_worker.act_as(performer integer, context uuid, requester text)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  -- Local to the transaction, since a pooler would hand session state to the next client.
  perform set_config('kj.actor', performer::text, true), set_config('kj.requester', requester, true),
    set_config('kj.acting_in', context::text, true), set_config('kj.context', context::text, true);
end $$;

comment on function kj_worker.act_as is
  'Act as a context''s performer, with "." meaning that context, until this transaction ends.';
