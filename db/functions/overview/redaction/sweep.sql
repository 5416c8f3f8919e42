create or replace function kernel.sweep(secret text, masks boolean)
returns jsonb
language plpgsql
as $$
declare
  place record;
  holding text;
  total bigint;
  places jsonb := '{}';
begin
  -- From the catalogue, so that a table added later cannot be forgotten.
  for place in
    select c.oid::regclass as rows, c.relname, a.attname, a.atttypid::regtype as type
    from pg_class c join pg_attribute a on a.attrelid = c.oid
    where c.relnamespace = 'kernel'::regnamespace and c.relkind = 'r' and a.attnum > 0 and a.attgenerated = ''
      and a.atttypid = any ('{text, text[], jsonb, bytea}'::regtype[]) and a.attname <> 'digest'
      and c.relname not in ('chunk', 'release')
    order by c.relname, a.attnum
  loop
    holding := format(case place.type
      when 'bytea'::regtype then 'exists (select from unnest($2) s where position(convert_to(s, ''utf8'') in %I) > 0)'
      when 'text[]'::regtype then 'kernel.holds_any(to_jsonb(%I)::text, $2)'
      else 'kernel.holds_any(%I::text, $2)'
    end, place.attname);
    execute format('select count(*) from %s where %s', place.rows, holding)
    into total using secret, kernel.spellings(secret);
    continue when total = 0;
    places := places || jsonb_build_object(place.relname || '.' || place.attname, total);
    continue when not masks;

    execute format('alter table %s disable trigger user', place.rows);
    execute format('update %s set %I = %s where %s', place.rows, place.attname, format(case place.type
      when 'bytea'::regtype then 'kernel.masked_bytes(%I, $1)'
      when 'text[]'::regtype then 'array(select kernel.masked(item, $1) from unnest(%I) item)'
      else 'kernel.masked(%I::text, $1)::%s'
    end, place.attname, place.type), holding) using secret, kernel.spellings(secret);
    execute format('alter table %s enable trigger user', place.rows);
  end loop;
  return places;
end $$;

comment on function kernel.sweep is
  'Count, by table and column, the rows that hold a secret, and mask it there if asked, in append-only tables too.';
