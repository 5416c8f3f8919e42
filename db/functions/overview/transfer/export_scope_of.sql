create or replace function kernel.export_scope_of(root bigint, subtree boolean)
returns kernel.export_scope
language sql stable
as $$
  with reach as materialized (
    select * from kernel.exported_contexts(root, subtree)
  ), turns as materialized (
    select * from kernel.exported_turns(root, subtree)
  ), revised as materialized (
    select distinct v.block_id, v.body_id from reach r join kernel.revision v on v.context_id = r.id and v.version <= r.upto
  ), asks as materialized (
    select a.id, a.call_block_id, u.result_block_id
    from turns t join kernel.ask a on a.turn_id = t.id left join kernel.redemption u on u.ask_id = a.id
    where t.upto = 9223372036854775807 or a.call_block_id in (select block_id from revised)
  )
  select array_agg(r.id order by r.id), array_agg(r.upto order by r.id), array_agg(r.is_whole order by r.id),
    array(select id from turns),
    array(select m.id from turns t join kernel.model_call m on m.turn_id = t.id and m.version <= t.upto),
    array(select id from asks),
    array(
      select block_id from revised union select call_block_id from asks
      union select result_block_id from asks where result_block_id is not null
    ),
    array(select distinct body_id from revised where body_id is not null),
    array(
      select k.id from reach r join kernel.checkpoint k on k.context_id = r.id left join turns t on t.id = k.turn_id
      where r.is_whole or k.version <= greatest(r.upto, t.upto)
    )
  from reach r
$$;

comment on function kernel.export_scope_of is 'Choose the rows of a whole export.';
