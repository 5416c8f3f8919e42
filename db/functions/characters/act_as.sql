create or replace function kj_worker.act_as(actor text, context text)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  -- Local to the transaction, since a pooler would hand session state to the next client.
  perform set_config('kj.actor', kernel.find_character(actor)::text, true), set_config('kj.context', context, true);
end $$;

comment on function kj_worker.act_as is 'Act as a character, with "." meaning a context, until this transaction ends.';
