create or replace function kernel.describe_rule(
  scope text, context text, cwd text, tool text, prefix text[], reach text
)
returns text
language sql stable security definer set search_path = ''
as $$
  select format('Allows %s, %s%s.%s',
    case
      when reach = 'host' then 'any confined command to connect to ' || prefix[2]
      when reach = 'inside' then 'this exact command in the sandbox, with these hosts'
      when prefix is null then case tool when 'shell' then 'this exact command' else 'this exact call' end
      when kernel.opens_repository(prefix) then 'reading any file under ' || rtrim(prefix[2], '/')
      when tool = 'shell' then format('any command that begins `%s`', spelled)
      when tool = 'fetch' then 'fetching any page' || coalesce(' from ' || prefix[2], '')
      when prefix[1] = 'mcp' then format(
        '%s of %s, with any input', coalesce('the tool ' || prefix[3], 'every tool'),
        coalesce('the server ' || prefix[2], 'every server')
      )
      when cardinality(prefix) = 1 then format('any `%s`', spelled)
      else format('any `%s` of %s', prefix[1], prefix[2])
    end,
    case scope when 'session' then format('in the context %s', context)
      when 'schedule' then format('in every run of %s', context)
      when 'project' then format('in every context that works in %s or a worktree of it', cwd)
      else 'in every context' end,
    case
      when prefix is null or tool = 'fetch' or reach = 'host' or kernel.opens_repository(prefix) then ''
      when tool <> 'shell' and prefix[1] <> 'mcp' and prefix[2] is not null then ''
      when scope = 'always' then ', on any path'
      when scope = 'schedule' then ', if the paths that it is given are in the run''s folder'
      when scope = 'session' then ', if the paths that it is given are in that context''s folder'
      else ', if the paths that it is given are in that folder'
    end,
    case reach when 'outside' then ' It may run outside the sandbox, and obey files that confined commands wrote.' end
  )
  from (
    select string_agg(case when word ~ '^[\w@%+=:,./-]+$' then word else to_json(word)::text end, ' ' order by n)
    from unnest(prefix) with ordinality p (word, n)
  ) words (spelled)
$$;

comment on function kernel.describe_rule is
  'What a rule allows, in a sentence. A reviewer reads the same one before it is saved and in the list of rules.';

grant execute on function kernel.describe_rule to public;
