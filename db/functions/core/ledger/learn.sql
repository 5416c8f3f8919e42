create or replace function kernel.learn(turn kernel.turn, scope text, is_family boolean, prefix text[])
returns void
language plpgsql
as $$
declare
  asked kernel.ask := (select a from kernel.ask a where a.id = turn.ask_id);
  holder bigint := case scope when 'session' then turn.context_id when 'schedule' then kernel.schedule_over(turn.context_id) end;
begin
  if holder is null and scope not in ('project', 'always') then
    raise 'an approval cannot be remembered for %', to_json(scope)
      using errcode = 'KJ610', hint = 'use session, project or always, or in a scheduled run, schedule';
  elsif scope <> 'session' then
    -- Such a rule would reach contexts that a delegate does not review.
    perform kernel.require_self_or_default_reviewer(null, 'remember an approval beyond one session');
  end if;
  if not (select v.can_remember from kj.asks v where v.id = asked.id) then
    raise 'no remembered rule would apply, because of %', asked.rule
      using errcode = 'KJ611', hint = 'allow it this once, or change the policy or hook that asks';
  elsif not is_family and asked.variables <> '{}' then
    raise 'an exact rule cannot hold the free variable $%', (select min(k) from jsonb_object_keys(asked.variables) k)
      using errcode = 'KJ612', hint = 'allow it this once, or remember its family';
  elsif is_family and not exists (select from kernel.families(asked.statements, prefix)) then
    raise 'this command has no such family' using errcode = 'KJ613',
      hint = 'give the first words of a statement that asks with --prefix, or remember the exact command';
  end if;

  insert into kernel.rule (ask_id, scope, context_id, cwd, tool, source, prefix, reach, created_at)
  select asked.id, scope, holder,
    case scope when 'project' then asked.cwd end, asked.tool, case when not is_family then asked.source end, r.words,
    kernel.reach_of(asked.statements, r.words), kernel.now()
  from (
    select null::text[] where not is_family
    union all select f.prefix from kernel.families(asked.statements, learn.prefix) f where is_family
  ) r (words);
end $$;

comment on function kernel.learn is 'Remember the approval of the ask that a turn waits on.';
