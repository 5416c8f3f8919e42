create or replace function kernel.find_context(ref text)
returns bigint
language plpgsql stable
as $$
declare
  matches bigint[];
  match bigint;
begin
  if ref = '.' then
    ref := nullif(current_setting('kj.context', true), '');
    if ref is null or ref like '.%' then
      raise '"." means no context here' using errcode = 'KJ301',
        hint = 'name the context, or export KJ_CONTEXT=LABEL (in psql: set kj.context = ''LABEL'')';
    end if;
  end if;

  if ref like '%.parent' then
    ref := coalesce(nullif(left(ref, -length('.parent')), ''), '.');
    match := kernel.find_context(ref);
    match := (
      select p.id from kernel.context c join kernel.context p on p.id = c.parent_id
      where c.id = match and p.deleted_at is null
    );
    if match is null then
      raise '% has no parent', to_json(ref) using errcode = 'KJ302', hint = 'see `kj context list`';
    end if;
    return match;
  end if;

  -- A whole id comes first, so that no label can capture what a program holds.
  if ref ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then
    match := (select id from kernel.context where uid = ref::uuid and deleted_at is null);
  end if;
  if match is null then
    match := (select id from kernel.context where label = ref and state <> 'archived');
  end if;
  if match is not null then
    return match;
  end if;

  -- Archived labels may repeat, and only their whole label or their id finds them.
  matches := array(
    select id from kernel.context where label = ref and state = 'archived' and deleted_at is null order by id
  );
  if cardinality(matches) = 0 then
    matches := array(
      select id from kernel.context
      where (ref <> '' and starts_with(label, ref) and state <> 'archived')
        or (ref ~* '^[0-9a-f-]{4,}$' and strpos(uid::text, lower(ref)) > 0 and deleted_at is null)
      order by label
    );
  end if;
  if cardinality(matches) = 0 then
    raise 'no context matches %', coalesce(to_json(ref)::text, 'null')
      using errcode = 'KJ303', hint = 'use a label or an id from `kj context list`';
  elsif cardinality(matches) > 1 then
    raise '% matches % contexts: %', to_json(ref), cardinality(matches),
      (
        select string_agg(label || case state when 'archived' then format(' (archived, %s)', left(uid::text, 8)) else ''
          end,
          ', ' order by label)
        from kernel.context where id = any (matches[:20])
      ) || case when cardinality(matches) > 20 then ', ...' else '' end
      using errcode = 'KJ304', hint = 'type more of the label, or use an id from `kj context list`';
  end if;
  return matches[1];
end $$;

comment on function kernel.find_context is 'Resolve a label, a unique label prefix, an id fragment, "." or REF.parent.';
