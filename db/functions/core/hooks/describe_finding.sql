create or replace function kernel.describe_finding(hook text, verdict text, message text)
returns text
language sql immutable
as $$
  select case verdict when 'warned' then 'warning from ' else '' end
    || case hook when 'scorer' then 'the risk scorer' else 'hook ' || hook end
    || case verdict when 'asked' then ' asks' when 'failed' then ' could not run' else '' end
    || coalesce(': ' || nullif(message, ''), '')
$$;

comment on function kernel.describe_finding is 'A finding as a reviewer or a model reads it.';
