create or replace function kj_worker.read_entries(conversation bigint, after integer, upto integer)
returns json
language plpgsql stable security definer set search_path = ''
as $$
begin
  return kernel.describe_entries(array(
    select e from kernel.entry e where e.conversation_id = conversation and e.ordinal > after and e.ordinal <= upto
  ));
end $$;

comment on function kj_worker.read_entries is 'A conversation''s entries in (after, upto].';
