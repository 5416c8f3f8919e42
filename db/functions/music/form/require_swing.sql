create or replace function kernel.require_swing(t kernel.track, swing double precision)
returns double precision
language plpgsql stable
as $$
begin
  if swing is null then
    return null;
  elsif kernel.require_between('the swing', swing, 0.5, 0.8) > 0.5 and t.meter !~ '/[24]$' then
    raise '% cannot swing, since its beat is not a quarter note', t.meter
      using errcode = 'KJM30', hint = 'leave it straight: 6/8 and 12/8 have the lilt already';
  end if;
  return swing;
end $$;

comment on function kernel.require_swing is 'Return a swing that suits a track''s meter, or null.';
