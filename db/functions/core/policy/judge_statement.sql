create or replace function kernel.judge_statement(
  here kernel.context, tool text, statement jsonb, policy jsonb, exact bigint[], is_confined boolean, leaves boolean,
  out verdict text, out rule text, out is_pinned boolean
)
language plpgsql stable
as $$
declare
  spoken jsonb := statement -> 'words';
  is_read boolean := statement @> '{"pass": "read"}';
  -- A task list is part of a plan, so plan mode allows `kj task add . TITLE` and the like.
  is_own_task boolean := statement @> '{"pass": "teamwork", "is_kj": true}'
    and (spoken ->> 1, spoken ->> 3) is not distinct from ('task', '.');
  learned bigint;
  beyond text;
  read_only text;
begin
  if statement ? 'connects' then
    select * into verdict, rule, is_pinned from kernel.judge_host(here, spoken ->> 1, policy, exact);
    return;
  end if;
  -- A denial always wins. Otherwise the longest pattern does, then the type's own, then asking.
  select p.verdict, p.title, p.verdict = 'ask' into verdict, rule, is_pinned
  from jsonb_to_recordset(policy) p (verdict text, words text[], type text, title text)
  where coalesce(p.type, here.type) = here.type and not (is_read and (statement ->> 'is_kj')::boolean)
    and split_part(p.words[1], '/', -1) = split_part(spoken ->> 0, '/', -1)
    and case p.verdict when 'allow' then kernel.begins_with(spoken, p.words)
      else kernel.resembles(spoken, p.words) end
  order by p.verdict = 'deny' desc, cardinality(p.words) desc, p.type is null, p.verdict = 'allow'
  limit 1;
  if verdict is distinct from 'deny' and not is_read and not kernel.is_bound(here, tool) then
    select 'deny', format(
      'this context''s loadout allows only reads; say what you need in your reply, and %s can run it or bind %s',
      kernel.name_of(here.creator_id), tool
    ), false into verdict, rule, is_pinned;
  elsif verdict is distinct from 'deny' and tool = 'ask' then
    -- No rule can stand in for an answer.
    select 'ask', 'built in: a question waits for its answer', true into verdict, rule, is_pinned;
  elsif verdict is distinct from 'deny' and here.planning and statement ->> 'effect' <> 'read' and not is_own_task then
    select 'deny',
      'this context is in plan mode and may only read; reply with your plan, and a person can let you go ahead', false
    into verdict, rule, is_pinned;
  elsif verdict is distinct from 'deny' and tool in ('write', 'edit', 'apply_patch') then
    read_only := kernel.read_only_folder(here.id, spoken ->> 1);
    if read_only is not null then
      select 'deny', read_only || ' is read-only in this workspace; say what you need to change there', false
      into verdict, rule, is_pinned;
    end if;
  end if;
  -- The policy's patterns do not say that a command may leave a sandbox.
  if verdict is not null and not (leaves and verdict = 'allow') then
    return;
  end if;

  rule := null;
  is_pinned := false;
  if is_read then
    rule := 'built in: reads in the workspace';
  elsif statement ->> 'pass' = 'edit' then
    rule := 'built in: edits in the workspace';
  elsif statement ->> 'pass' = 'trusted' then
    rule := 'mcp.json: the server is trusted to say which of its tools only read';
  elsif statement ->> 'pass' = 'teamwork'
    and (
      statement ->> 'target' is null or kernel.is_own(
        here, statement ->> 'target', (statement ->> 'target_is_new')::boolean
      )
    ) then
    rule := 'built in: teamwork';
  elsif statement ->> 'pass' = 'child_folder' and kernel.owns_folder(here, statement ->> 'target') then
    rule := 'built in: a child''s copy of the folder';
  else
    select r.id, b.what into learned, beyond
    from kernel.rules_for(here, is_confined, leaves) r
    join kernel.ask approved on approved.id = r.ask_id,
      kernel.beyond_rule(r.scope, r.prefix, statement, approved.statements) b (what)
    where r.id = any (exact) or kernel.opens_repository(r.prefix, statement) or (
      r.prefix is not null and r.prefix[1] = spoken ->> 0 and r.reach is distinct from 'host'
      -- The servers' tools count as one here, since the words tell them apart.
      and split_part(r.tool, '__', 1) = split_part(judge_statement.tool, '__', 1)
      and kernel.begins_with(spoken, r.prefix)
    )
    order by b.what is not null, r.prefix is not null, r.id
    limit 1;
    rule := case when beyond is null then 'remembered rule ' || learned end;
  end if;

  -- The sandbox does not confine the kernel. And what cannot be read might be what the policy holds back.
  if rule is null and is_confined and not (statement ->> 'is_kj')::boolean and not exists (
    select from jsonb_to_recordset(policy) p (verdict text, words text[], type text)
    where p.verdict <> 'allow' and p.words[1] <> 'connect' and coalesce(p.type, here.type) = here.type
      and (spoken ->> 0 is null or (spoken @> '[null]' and kernel.resembles(spoken, p.words[:1])))
  ) then
    rule := 'built in: confined by the sandbox';
  end if;
  verdict := case when rule is null then 'ask' else 'allow' end;
  rule := coalesce(
    rule, 'remembered rule ' || learned || ' covers only its folder, and this reaches ' || beyond,
    'built in: anything else asks'
  );
end $$;

comment on function kernel.judge_statement is
  'The one evaluator, for one statement: the policy file, the loadout, what ships as harmless, learned rules, the '
  'sandbox.';
