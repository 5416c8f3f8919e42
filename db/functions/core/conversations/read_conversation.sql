create or replace function kj_worker.read_conversation(conversation bigint, after integer, upto integer)
returns json
language plpgsql stable security definer set search_path = ''
as $$
begin
  return (
    select json_build_object(
      'model', v.model, 'instructions', p.instructions, 'tools', p.tools::json,
      'maker', kernel.maker(v.backend_id, v.model), 'entries', kj_worker.read_entries(v.id, after, upto)
    )
    from kernel.conversation v join kernel.preamble p on p.id = v.preamble_id
    where v.id = conversation
  );
end $$;

comment on function kj_worker.read_conversation is 'A conversation''s preamble, and its entries in (after, upto].';
