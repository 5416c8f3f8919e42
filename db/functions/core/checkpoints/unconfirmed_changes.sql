create or replace function kernel.unconfirmed_changes(context bigint)
returns setof kernel.path_changes
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  latest kernel.checkpoint := (
    select k from kernel.checkpoint k where k.context_id = context order by k.version desc limit 1
  );
begin
  if latest.cause = 'tool' and not exists (
    select from kernel.outcome o where o.ask_id = latest.ask_id and o.outcome <> 'unknown'
  ) then
    return query select * from kernel.path_changes f
    where f.checkpoint_id = latest.id and f.id = (select l.id from kernel.last_change(f.path) l);
  end if;
end $$;

comment on function kernel.unconfirmed_changes is
  'What a context''s last call was about to write, if it was a file tool that never reported back.';
