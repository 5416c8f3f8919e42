create or replace function kernel.find_reviewer(ref text)
returns integer
language plpgsql stable
as $$
begin
  perform kernel.require_self_or_default_reviewer(null, 'choose who reviews');
  return case when ref is not null then kernel.require_active(kernel.find_character(ref)) end;
end $$;

comment on function kernel.find_reviewer is
  'A character to be given review, or null for none. Only the default reviewer gives it.';
