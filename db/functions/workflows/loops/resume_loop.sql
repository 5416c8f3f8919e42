create or replace function kj.resume_loop(
  context text, label text, money numeric default null, tokens bigint default null, originals jsonb default null
)
returns kj.loops
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  l kernel.loop := (select k from kernel.loop k where k.context_id = target);
begin
  if (kj.loop(context)).state in ('running', 'done') then
    raise 'the loop % is %, so there is nothing to resume', to_json(context), l.state
      using errcode = 'KJW06', hint = 'start another with `kj loop PLAN --check CMD`';
  end if;
  if num_nonnulls(money, tokens) = 0 then
    select b.money, b.tokens into money, tokens from kernel.budget b where b.context_id = target;
  end if;
  return kj.start_loop(
    label, (
      select jsonb_agg(jsonb_build_object('title', t.title, 'detail', t.detail, 'done', t.is_done) order by t.number)
      from kernel.loop_task t where t.loop_id = target
    ), l.check_command, l.cwd, l.plan, l.max_passes, l.patience, money, tokens, l.model, l.type, l.sandbox, l.commits,
    l.check_seconds, l.environment, originals => originals,
    workspace => (select c.workspace from kernel.context c where c.id = target)
  );
end $$;

comment on function kj.resume_loop is
  'Start a loop like one that ended unfinished, with its tasks as they stand. Its limits count from nothing, and its '
  'budget is the same unless one is given. `originals` is as for kj.start_loop.';
